package pi

import (
	"context"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/proc"
)

// heldGrace is how long a `pi -p` that has played steps gets to exit. They may have started servers on purpose.
const heldGrace = 300 * time.Millisecond

// An End is how a session ended.
type End struct {
	proc.Result
	Process evidence.Process
	// Errors came with the end, and Look has what happened since the last one.
	Errors []evidence.Error
	Look   Look
	// Snapshot is the loader's state when Pi exited, if it exited by itself. It is there after a fatal load too.
	Snapshot *Snapshot
	// Hung is set when print mode's turn, or a step, was given up.
	Hung error `json:"-"`
}

// ending is how Pi came to stop.
type ending struct {
	// asked: it was still running when we asked it to end, or had done its one job in print mode.
	asked bool
	// lingered: it had to be stopped. handles is what kept it alive.
	lingered bool
	// stopped: it was not waited for, since it had been left with work in hand.
	stopped bool
	handles []thrown
}

// Close has Pi shut down as it does for a user, stops it if it will not, and says how it went.
func (s *Session) Close() (End, error) { return s.end(s.shutDown()) }

// Stop is Close for a Pi that has work in hand, and would not shut down.
func (s *Session) Stop() (End, error) {
	return s.end(ending{stopped: s.hung == nil && !s.probeRead.fired()})
}

func (s *Session) end(how ending) (End, error) {
	defer s.abort(nil)
	if how.lingered || how.stopped {
		s.saveCoverage()
	}
	result := s.process.Stop()
	<-s.probeRead.done
	if s.stdout != nil {
		s.stdout.flush()
	}
	if s.terminal != nil {
		s.terminal.close()
		result.Stderr = s.terminal.output()
	}
	if s.options.User != nil {
		s.releaseUser()
	}
	if s.ctx.Err() != nil {
		return End{Result: result}, context.Cause(s.ctx)
	}
	end := End{Result: result, Snapshot: s.seen.last}
	end.Process, end.Errors = s.outcome(how, result)
	if s.addKnown(&end.Look); s.loaded {
		end.Hung = s.hung
	}
	if hook := s.running(); how.lingered && hook.Kind == evidence.Hooks {
		end.Errors = append(end.Errors, attributed(evidence.Error{Went: evidence.Stuck, Message: "timed out waiting for Pi to exit"}, hook))
	}
	return end, s.machineFault(end.Errors)
}

func (s *Session) shutDown() ending {
	if !s.loaded || s.hung != nil {
		return ending{}
	}
	grace := evidence.ExitGrace
	if s.options.Hold {
		s.probe.send(map[string]any{"id": -1, "method": "release"})
		grace = heldGrace
	}
	if s.options.Mode == Print {
		if _, err := step(s, "the turn of `pi -p` to end", s.finished.done); err != nil {
			return ending{}
		}
	} else if !s.requestExit() {
		// A package may end Pi on purpose, through ctx.shutdown().
		return ending{asked: s.finished.fired()}
	}
	_, err := await(s, "Pi to exit", grace, s.probeRead.done)
	how := ending{asked: true}
	if Hung(err) && s.options.Hold {
		return ending{asked: true, stopped: true}
	}
	if how.lingered = Hung(err); how.lingered && s.options.Mode == Print {
		s.options.Timeout = time.Second // a Pi that is too busy to say costs no more than this
		_ = s.ask("Pi's open handles", "handles", nil, &how.handles)
		s.hung = nil
	}
	return how
}

// requestExit reports whether Pi was still there to be asked.
func (s *Session) requestExit() bool {
	select {
	case <-s.process.Done():
		<-s.probeRead.done // its last words say whether it ended on purpose
		return false
	default:
	}
	if s.options.Mode == TUI {
		s.probe.send(map[string]any{"id": -1, "method": "quit"})
	} else {
		_ = s.process.Stdin.Close()
	}
	return true
}
