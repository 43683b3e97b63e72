package pipeline

import (
	"context"
	"errors"
	"time"

	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/internal/sys/memo"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// pis fetches and checks each Pi once, for all packages.
type pis struct {
	*toolchain.Cache
	pool             *pool
	ready, confirmed memo.Map[toolchain.Release, *readyPi]
}

// A readyPi is a Pi that has been seen to work with no package.
type readyPi struct {
	*toolchain.Pi
	runtime sandbox.Runtime
	// way is the same for Pis that can share an install.
	way string
	// bun is the version of the Bun that it runs on, or "".
	bun   string
	phase report.Phase
}

// get returns a release ready to run.
func (p *pis) get(ctx context.Context, priority int, release toolchain.Release) (*readyPi, error) {
	return p.ready.Get(ctx, release, func() (ready *readyPi, err error) {
		err = p.pool.do(ctx, priority, rankToolchain, func() (err error) {
			if ready, err = p.fetch(ctx, release); ready != nil && err != nil {
				ready, err = p.repair(ctx, release, err)
			}
			return err
		})
		return ready, err
	})
}

// fetch returns a Pi together with an error when that Pi is there and does not work.
func (p *pis) fetch(ctx context.Context, release toolchain.Release) (*readyPi, error) {
	started := time.Now()
	installed, err := p.Get(ctx, release)
	if err != nil {
		return nil, err
	}
	ready := &readyPi{Pi: installed, runtime: pi.RuntimeOf(installed)}
	if ready.runtime.Protection, err = pi.Protection(ctx, ready.runtime); err != nil {
		return nil, err
	}
	host, err := pi.HostOf(ctx, ready.runtime)
	if err != nil {
		return ready, err
	}
	ready.bun, ready.way = host.Bun, sandbox.Way(ctx, ready.runtime)
	ready.phase = report.Phase{Name: "toolchain", DurationMS: time.Since(started).Milliseconds()}
	return ready, nil
}

// repair rebuilds a Pi that failed with cause, if its cache entry is damaged.
func (p *pis) repair(ctx context.Context, release toolchain.Release, cause error) (*readyPi, error) {
	if rebuilt, err := p.Repair(ctx, release); err != nil || !rebuilt {
		return nil, errors.Join(cause, err)
	}
	return p.fetch(ctx, release)
}

// confirm is asked before a failure is blamed on a package. It returns the same
// Pi if that works with no package, and otherwise a rebuilt one or an error.
func (p *pis) confirm(ctx context.Context, priority int, release toolchain.Release, suspect *readyPi) (*readyPi, error) {
	return p.confirmed.Get(ctx, release, func() (ready *readyPi, err error) {
		err = p.pool.do(ctx, priority, rankToolchain, func() (err error) {
			if ready, err = suspect, pi.Check(ctx, suspect.runtime); err != nil {
				ready, err = p.repair(ctx, release, err)
			}
			return err
		})
		return ready, err
	})
}
