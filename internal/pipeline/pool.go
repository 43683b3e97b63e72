package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/piverify/piverify/report"
)

// A rank orders the work of one package: what others wait for, then what takes longest.
type rank int

const (
	rankPack rank = iota
	rankToolchain
	rankInstall
	rankInspect
	rankScenario
)

// A pool lets a bounded number of tasks run at once. Of those that wait, the
// earliest package goes first, and within it the lowest rank. A task must not wait for another.
type pool struct {
	mu      sync.Mutex
	free    int
	waiting []*waiter
}

type waiter struct {
	job      int
	rank     rank
	admitted chan struct{}
}

func newPool(size int) *pool { return &pool{free: size} }

// do runs task when its turn comes, unless ctx has ended by then.
func (p *pool) do(ctx context.Context, job int, rank rank, task func() error) error {
	w := &waiter{job: job, rank: rank, admitted: make(chan struct{})}
	p.change(func() { p.waiting = append(p.waiting, w) })
	<-w.admitted // running tasks end with their context, so this needs no other way out
	defer p.change(func() { p.free++ })
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return guarded(task)
}

func (p *pool) change(update func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	update()
	slices.SortStableFunc(p.waiting, func(a, b *waiter) int { return cmp.Or(cmp.Compare(a.job, b.job), cmp.Compare(a.rank, b.rank)) })
	for ; p.free > 0 && len(p.waiting) > 0; p.free-- {
		close(p.waiting[0].admitted)
		p.waiting = p.waiting[1:]
	}
}

// guarded turns a bug of ours into an error, so that it costs one result and is never a package's fault.
func guarded(task func() error) (err error) {
	defer func() {
		if bug := recover(); bug != nil {
			err = fmt.Errorf("internal error: %v\n  fix: please report this to piverify", bug)
		}
	}()
	return task()
}

// work runs one announced and timed piece of a package's work on the pool. The task says whether it went well.
func (p *packing) work(ctx context.Context, rank rank, name, pi string, task func() (ok bool, err error)) (report.Phase, error) {
	phase := report.Phase{Name: name}
	err := p.v.pool.do(ctx, p.priority, rank, func() (err error) {
		phase, err = p.timed(name, pi, task)
		return err
	})
	return phase, err
}

// timed shows a task's progress, and measures it.
func (p *packing) timed(name, pi string, task func() (ok bool, err error)) (_ report.Phase, err error) {
	label := p.member.Name + ": " + name
	if pi != "" {
		label += " on Pi " + pi
	}
	started, done, ok := time.Now(), p.v.Progress(label), false
	defer func() { done(ok && err == nil) }()
	ok, err = task()
	return report.Phase{Name: name, DurationMS: time.Since(started).Milliseconds()}, err
}

// each calls do for all items at once, and waits. The pool bounds the real work.
func each[T any](items []T, do func(T)) {
	var group conc.WaitGroup
	for _, item := range items {
		group.Go(func() { do(item) })
	}
	group.Wait()
}
