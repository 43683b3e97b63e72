package evidence

import "time"

// ExitGrace is how long a Pi that has finished gets to exit.
const ExitGrace = 5 * time.Second

// An End says how a Pi process came to stop.
type End string

// The ends.
const (
	Exited       End = "exited"        // it was asked to, or had done its job
	Stopped      End = "stopped"       // the tour left it with work in hand
	Quit         End = "quit"          // the package shut it down before it had answered anything
	NeverStarted End = "never started" // it died or hung in its start-up
	Hung         End = "hung"          // a step did not end in time, or asked the model without end
	Lingered     End = "lingered"      // it had finished, and had to be stopped
	Died         End = "died"
)

// A Process is how one Pi process ended.
type Process struct {
	// Print says that it ran as `pi -p`.
	Print    bool
	End      End
	ExitCode int
	// CutShort says that its end kept checks from running.
	CutShort bool
	// Screen is the last one, if it died in a terminal.
	Screen string
	// Noise is what the package wrote into the RPC stream.
	Noise string
	Calls *Calls `json:"-"`
}

// Dead reports whether Pi ended by a fault of its own process.
func (p Process) Dead() bool { return p.End == Died || p.End == NeverStarted }
