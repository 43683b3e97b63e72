package play

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/sandbox"
	"github.com/piverify/piverify/smoke"
)

// Upgrade tours the baseline, has Pi upgrade it to next in that HOME, and tours again from the sessions that it saved.
// Both tours are sealed. It adds to what was seen of each release, and returns nil with a note if it could not be tried.
func Upgrade(ctx context.Context, baseline, next Release, options TourOptions) (*evidence.Upgrade, error) {
	options.Granted, options.Compared = false, false
	upgrade, err := tourUpgrade(ctx, baseline, next, options)
	if errors.Is(err, sandbox.ErrCannotSeal) {
		next.Seen.Note("The upgrade from the baseline was not tried: " + evidence.FirstLine(err.Error()) + ".")
		return nil, nil
	}
	if upgrade != nil && len(baseline.Seen.Tour.LeftOut)+len(upgrade.Tour.LeftOut) > 0 {
		next.Seen.Note("The tour's budget ran out before it had tried everything of the upgrade. Raise tour.steps to go further.")
	}
	return upgrade, err
}

func tourUpgrade(ctx context.Context, baseline, next Release, options TourOptions) (*evidence.Upgrade, error) {
	// This Player starts no Pi. It only keeps the world in which all the others do.
	world := options.inWorld(scenario.Scenario{World: baseline.exploring(options).World, Sealed: true})
	keeper, err := smoke.Open(ctx, baseline.Install.Unshared(), world, smoke.Options{Companions: options.Companions})
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = keeper.Close() }()
	home, upgrade := keeper.Home(), &evidence.Upgrade{}
	untouched := filesIn(home)
	if err := baseline.use(ctx, home, options); err != nil {
		return nil, err
	}
	for _, e := range baseline.Seen.Tour.Traces().Errors() {
		upgrade.Thrown = slicex.AppendNew(upgrade.Thrown, e.Message)
	}
	upgrade.Files = written(untouched, filesIn(home))
	sessions, entries := sessionsToResume(home, baseline.Seen.Loaded.Names(evidence.Tools))
	upgrade.Entries = entries
	if upgrade.InstallFault, err = home.Upgrade(ctx, next.Install); upgrade.InstallFault != nil || err != nil || !next.Seen.HasCodeToRun() {
		return upgrade, err
	}
	if upgrade.Tour, err = next.tourUpgraded(ctx, home, upgrade, sessions, options); err != nil {
		return upgrade, err
	}
	return upgrade, next.replayFresh(ctx, upgrade.Tour, options)
}

// use tours a baseline, so that it leaves in a HOME what it would for a user. Its faults get no repeats.
func (r Release) use(ctx context.Context, home *sandbox.Home, options TourOptions) (err error) {
	if !r.Seen.HasCodeToRun() {
		return nil
	}
	exploring := r.exploring(options)
	exploring.UsedHome = true
	exploring.Suspect, options.Pictures = func(evidence.Trace, evidence.Error) bool { return false }, false
	r.Seen.Tour, err = r.tour(ctx, r.stage(options, func() (*sandbox.Home, error) { return home, nil }), exploring)
	return err
}

// tourUpgraded makes each Pi the first after the upgrade, so that none sees what an earlier one has migrated.
func (r Release) tourUpgraded(ctx context.Context, home *sandbox.Home, upgrade *evidence.Upgrade, sessions []string, options TourOptions) (evidence.Tour, error) {
	restore, err := home.Checkpoint()
	if err != nil {
		return evidence.Tour{}, fmt.Errorf("cannot prepare the sandbox: %w", err)
	}
	var restored map[string]sandbox.FileState
	stage := r.stage(options, func() (*sandbox.Home, error) {
		if err := restore(); err != nil {
			return nil, fmt.Errorf("cannot prepare the sandbox: %w", err)
		}
		restored = filesIn(home)
		return home, nil
	})
	exploring := r.exploring(options)
	exploring.UsedHome = true
	exploring.Sessions, exploring.Known = sessions, append(exploring.Known, rules.FaultKeys(r.Seen.Tour.Traces())...)
	exploring.Suspect = func(t evidence.Trace, e evidence.Error) bool { return rules.MayComeOfUpgrade(upgrade, t, e) }
	// Any tool or command may be the first that a user tries after the upgrade.
	exploring.Spoiled = func() bool {
		now := filesIn(home)
		return slices.ContainsFunc(upgrade.Files, func(file string) bool { return now[file] != restored[file] })
	}
	return r.tour(ctx, stage, exploring)
}

// replayFresh plays the repeat of each error after an upgrade on a fresh HOME. If that gives the error too, it belongs to this release's own tour.
func (r Release) replayFresh(ctx context.Context, upgraded evidence.Tour, options TourOptions) error {
	for _, use := range upgraded.Uses {
		for _, e := range use.Traces.Errors() {
			if e.Repeat == nil {
				continue
			}
			// The session that was resumed goes with the sandbox.
			e.Repeat.Scenario.Args = slicex.Filter(e.Repeat.Scenario.Args, func(arg string) bool { return strings.HasPrefix(arg, "--") && arg != "--session" })
			fresh := *e.Repeat
			fresh.Scenario.World, fresh.Result = r.exploring(options).World, evidence.Confirmed
			traces, err := r.stage(options, nil).Run(ctx, fresh.Scenario)
			if err != nil {
				return err
			}
			for _, t := range traces {
				for i := range t.Errors {
					if again := &t.Errors[i]; again.Went != evidence.Caught && again.Key() == e.Key() && !e.Repeat.Anyway {
						again.Repeat, e.Repeat.Anyway = &fresh, true
					}
				}
			}
			if use.Traces = traces; e.Repeat.Anyway {
				r.Seen.Tour.Uses = append(r.Seen.Tour.Uses, use)
			}
		}
	}
	return nil
}
