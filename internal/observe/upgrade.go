package observe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/sandbox"
)

// A Release is an installed release, and what its Inspector has seen of it on a fresh HOME.
type Release struct {
	Inspector *Inspector
	Install   *sandbox.Install
	Seen      *evidence.Inspection
}

func (r Release) newTour(options TourOptions) *tour {
	return newTour(&inspection{Inspector: r.Inspector, Inspection: *r.Seen, install: r.Install, timeout: options.Timeout}, options)
}

// Upgrade tours the baseline, has Pi upgrade it to next in that HOME, and tours again from the sessions that it saved.
// Both tours are sealed. It adds to what was seen of each release, and returns nil with a note if it could not be tried.
func Upgrade(ctx context.Context, baseline, next Release, options TourOptions) (*evidence.Upgrade, error) {
	options.Unsealed = false
	before, fresh, after := baseline.newTour(options), next.newTour(options), next.newTour(options)
	upgrade, err := tourUpgrade(ctx, before, fresh, after)
	if errors.Is(err, sandbox.ErrCannotSeal) {
		fresh.note("The upgrade from the baseline was not tried: " + evidence.FirstLine(err.Error()) + ".")
		upgrade, err = nil, nil
	}
	if len(before.unvisited)+len(after.unvisited) > 0 {
		fresh.note(fmt.Sprintf("The tour's budget of %s ran out before it had tried everything of the upgrade. Raise tour.budget to go further.", after.Budget))
	}
	*baseline.Seen, *next.Seen = before.Inspection, fresh.Inspection
	return upgrade, err
}

func tourUpgrade(ctx context.Context, before, fresh, after *tour) (*evidence.Upgrade, error) {
	home, err := before.newProcess().newHome(ctx, before.install.Unshared())
	if err != nil {
		return nil, err
	}
	defer home.Close()
	used := &usedHome{Home: home, baselineErrors: map[string]bool{}}
	before.used, after.used, after.Processes, after.Stops, before.Timelines = used, used, nil, nil, false
	untouched := filesIn(home)
	if before.hasCodeToRun() {
		if err := before.run(ctx); err != nil {
			return nil, err
		}
	}
	used.files = written(untouched, filesIn(home))
	sessions, entries := sessionsToResume(home, before.Loaded.Names(evidence.Tools))
	upgrade := &evidence.Upgrade{Files: used.files, Entries: entries}
	if upgrade.InstallFault, err = home.Upgrade(ctx, after.install); upgrade.InstallFault != nil || err != nil || !fresh.hasCodeToRun() {
		return upgrade, err
	}
	if used.restore, err = home.Checkpoint(); err != nil {
		return nil, fmt.Errorf("cannot prepare the sandbox: %w", err)
	}
	used.fresh = fresh
	for _, session := range sessions[1:] {
		if err := after.visit(ctx, launch{session: session}, after.bareStops()); err != nil {
			return nil, err
		}
	}
	clear(after.planned)
	after.spent = 0 // The main tour has the whole budget.
	err = after.runFrom(ctx, launch{session: sessions[0]})
	for _, s := range after.Stops {
		if s.Failed {
			s.Launch = strings.TrimSpace("after the upgrade " + s.Launch)
			fresh.Stops = append(fresh.Stops, s)
		}
	}
	upgrade.Processes = slices.DeleteFunc(after.Processes, func(p evidence.Process) bool { return len(p.Errors) == 0 && p.Timeout == "" })
	return upgrade, err
}

// bareStops are a turn, and each tool and command once with no variant.
func (t *tour) bareStops() []stop {
	stops := append(t.openingStops(), t.headlessStops()...)
	for i := range stops {
		stops[i].variant = true
	}
	return stops
}

// A usedHome is the HOME in which the baseline is toured, and then its successor. Its methods accept nil, for a fresh HOME.
type usedHome struct {
	*sandbox.Home
	// files are those that the baseline wrote, and baselineErrors the messages of what it threw.
	files          []string
	baselineErrors map[string]bool
	// Once it is upgraded, restore puts it back as it was then, and fresh is the same release's tour of fresh HOMEs.
	restore func() error
	fresh   *tour
}

func (u *usedHome) upgraded() bool { return u != nil && u.restore != nil }

// rewind makes each Pi after the upgrade the first, so that none sees what an earlier one has migrated.
func (u *usedHome) rewind() error {
	if !u.upgraded() {
		return nil
	}
	return u.restore()
}

// watch returns a function that reports whether a file of the baseline's has changed since.
func (u *usedHome) watch() (changed func() bool) {
	if !u.upgraded() {
		return func() bool { return false }
	}
	then := filesIn(u.Home)
	return func() bool {
		now := filesIn(u.Home)
		return slices.ContainsFunc(u.files, func(file string) bool { return now[file] != then[file] })
	}
}

func (u *usedHome) keepBaselineErrors(w walk) {
	for _, v := range w.visits {
		for _, e := range v.errors {
			u.baselineErrors[e.Message] = true
		}
	}
}

// suspects reports whether an error that would be a refusal on a fresh HOME may come of the upgrade.
func (u *usedHome) suspects(e evidence.Error, atStart bool) bool {
	return u.upgraded() && e.MayBeBadState(atStart) && !u.baselineErrors[e.Message]
}

// happensAnyway reports whether the visits give the error on a fresh HOME too. It is then that tour's to keep.
func (u *usedHome) happensAnyway(ctx context.Context, how launch, visits []*visit, e evidence.Error) (bool, error) {
	if !u.upgraded() {
		return false, nil
	}
	how.session = ""
	w, err := u.fresh.replay(ctx, how, visits)
	if err != nil || !w.gives(e) {
		return false, err
	}
	return true, u.fresh.keep(ctx, how, w)
}
