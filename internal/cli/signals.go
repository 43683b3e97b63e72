package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// An interruption is the signal that ended a run.
type interruption struct{ signal syscall.Signal }

func (i *interruption) Error() string { return "stopped by a signal (" + i.signal.String() + ")" }

// exitCode is the one that a shell would give.
func (i *interruption) exitCode() int { return 128 + int(i.signal) }

// withSignals returns a context that ends with an *interruption. Further signals
// are ignored: the clean-up is short, and npx passes on a Ctrl-C that we also get ourselves.
func withSignals() (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A reader that goes away, such as head, must not end us before the clean-up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		select {
		case received := <-signals:
			cancel(&interruption{received.(syscall.Signal)})
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		cancel(nil)
	}
}
