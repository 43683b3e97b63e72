package play

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/explore"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/sandbox"
	"github.com/piverify/piverify/smoke"
)

// A Release is an installed release, and what has been seen of it on a fresh HOME.
type Release struct {
	Install  *sandbox.Install
	Contents *evidence.Contents
	Seen     *evidence.Inspection
}

// TourOptions say how to tour a package.
type TourOptions struct {
	// Steps is the budget. Timeout bounds each start of Pi, and TimeLimit, if set, the whole tour.
	Steps              int
	Timeout, TimeLimit time.Duration
	// Granted gives the package the config's grants, and lets it have real effects.
	Granted bool
	Skips   []evidence.Skip
	// World is the config's, or nil. Companions are the installs of its companions.
	World      *scenario.Shared
	Companions []*sandbox.Install
	// Pictures keeps the screens, and Compared what a comparison with another release needs.
	Pictures, Compared bool
	// Exploring, if set, has the tour go on from what it has seen.
	Exploring *explore.Exploring
}

// maxPictured is how many uses of a tour keep their screens. Those with a suspect error always do.
const maxPictured = 60

// Tour adds a tour of the package to what has been seen of it. An error means that no verdict is possible.
func Tour(ctx context.Context, r Release, options TourOptions) error {
	if !r.Seen.HasCodeToRun() {
		return nil
	}
	exploring := r.exploring(options)
	exploring.Exploring = options.Exploring
	tour, err := r.tour(ctx, r.stage(options, nil), exploring)
	if errors.Is(err, sandbox.ErrCannotSeal) {
		r.Seen.Note("The tour was skipped: " + evidence.FirstLine(err.Error()) + ". With --exercise it runs all the same.")
		for _, claim := range r.Seen.Loaded.Claims {
			if slices.Contains([]string{evidence.Tools, evidence.Commands, evidence.Shortcuts, evidence.Providers}, claim.Kind) {
				tour.Untried = append(tour.Untried, evidence.Unreached{Kind: claim.Kind, Name: claim.Name, Reason: "the tour could not be sealed"})
			}
		}
		err = nil
	}
	r.Seen.Tour = tour
	return err
}

// Replay adds to the tour what exploring has found on another Pi.
func Replay(ctx context.Context, r Release, options TourOptions, corpus evidence.Corpus) error {
	exploring := r.exploring(options)
	exploring.Known = append(exploring.Known, rules.FaultKeys(r.Seen.Tour.Traces())...)
	more, err := explore.Replay(ctx, r.stage(options, nil), r.known(), exploring, corpus)
	r.Seen.Tour.Uses, r.Seen.Tour.Steps = withFewPictures(append(r.Seen.Tour.Uses, more.Uses...)), r.Seen.Tour.Steps+more.Steps
	r.Seen.Tour.Plays = append(r.Seen.Tour.Plays, more.Plays...)
	return err
}

// exploring returns the options of a tour on a fresh HOME.
func (r Release) exploring(options TourOptions) explore.Options {
	world := explore.World()
	if _, err := exec.LookPath("git"); err != nil {
		world.Branch = "" // Users without Git have a plain folder too.
	}
	given := cmp.Or(options.World, &scenario.Shared{}).World
	return explore.Options{
		World: besides(world, given), Given: given, Budget: options.Steps, TimeLimit: options.TimeLimit, Timeout: options.Timeout, Granted: options.Granted, Skips: options.Skips,
		KeepPlays: options.Compared, Suspect: rules.IsFault, Compare: rules.Compare, Known: rules.FaultKeys(r.Seen.Traces),
	}
}

// besides returns the tour's own world less what the author's has a say in.
func besides(own, authors scenario.World) scenario.World {
	maps.DeleteFunc(own.Files, func(name, _ string) bool {
		_, given := authors.Files[name]
		return given || authors.Fixture != "" && fsx.Exists(filepath.Join(authors.Fixture, name))
	})
	if authors.Branch != "" || authors.NoGit {
		own.Branch = ""
	}
	return own
}

// inWorld has a scenario of the tour start from the config's world.
func (o TourOptions) inWorld(s scenario.Scenario) scenario.Scenario {
	if s.Shared = o.World; o.World != nil {
		s.File, s.Line = o.World.File, o.World.Line
	}
	return s
}

// known returns what a tour knows of the package beforehand.
func (r Release) known() explore.Package {
	matches := map[*regexp.Regexp]bool{}
	pkg := explore.Package{Loaded: r.Seen.Loaded, Events: r.Seen.Host.Events, CodeMatches: func(pattern *regexp.Regexp) bool {
		if _, known := matches[pattern]; !known {
			matches[pattern] = r.codeMatches(pattern)
		}
		return matches[pattern]
	}}
	for _, file := range slices.Sorted(maps.Keys(r.Contents.Text)) {
		if r.Seen.Imports.Files[file] {
			pkg.Texts = append(pkg.Texts, r.Contents.Text[file])
		} else if path.Ext(file) == ".md" && !strings.Contains(file, "CHANGELOG") && !strings.Contains(file, "node_modules/") {
			pkg.Docs = append(pkg.Docs, r.Contents.Text[file])
		}
	}
	return pkg
}

func (r Release) tour(ctx context.Context, stage explore.Stage, options explore.Options) (evidence.Tour, error) {
	tour, err := explore.Tour(ctx, stage, r.known(), options)
	if options.NoTerminal = errors.Is(err, proc.ErrNoTerminal); options.NoTerminal {
		r.Seen.Note("This system has no pseudo-terminal, so the tour ran with no user interface and nothing was drawn.")
		tour, err = explore.Tour(ctx, stage, r.known(), options)
	}
	tour.Uses = withFewPictures(tour.Uses)
	return tour, err
}

func withFewPictures(uses []evidence.Use) []evidence.Use {
	for _, use := range uses[min(maxPictured, len(uses)):] {
		if !slices.ContainsFunc(use.Traces.Errors(), func(e evidence.Error) bool { return e.Repeat != nil }) {
			for i := range use.Traces {
				use.Traces[i].Screen = nil
			}
		}
	}
	return uses
}

func (r Release) codeMatches(pattern *regexp.Regexp) bool {
	for file := range r.Seen.Imports.Files {
		if text, read := r.Contents.Text[file]; !read || pattern.MatchString(text) {
			return true
		}
	}
	return false
}

// stage plays each scenario on a fresh HOME, or else on the one that used returns.
func (r Release) stage(options TourOptions, used func() (*sandbox.Home, error)) explore.Stage {
	prepare := func() (o smoke.Options, err error) {
		if o.Timeout, o.Companions, o.Compared = options.Timeout, options.Companions, options.Compared; used != nil {
			o.Home, err = used()
		}
		return o, err
	}
	return explore.Stage{
		Open: func(ctx context.Context, world scenario.Scenario) (explore.Player, error) {
			o, err := prepare()
			if o.Pictures = options.Pictures; err != nil {
				return nil, err
			}
			player, err := smoke.Open(ctx, r.Install, options.inWorld(world), o)
			if err == nil && world.Sealed && player.Home().Seal == sandbox.ProcessSeal {
				r.Seen.Note("The tour was sealed from inside Pi's process, so no program that the package starts could run.")
			}
			return player, err
		},
		Run: func(ctx context.Context, s scenario.Scenario) (evidence.Traces, error) {
			o, err := prepare()
			if err != nil {
				return nil, err
			}
			played, err := smoke.Run(ctx, r.Install, options.inWorld(s), o)
			return played.Traces, err
		},
	}
}
