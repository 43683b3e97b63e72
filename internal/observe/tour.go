package observe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/sandbox"
)

// DefaultBudget is how long the tour of one package may take on each Pi.
const DefaultBudget = 30 * time.Second

// TourOptions say how to tour a package.
type TourOptions struct {
	// Timeout bounds each start of Pi. Budget bounds the stops, and zero means DefaultBudget.
	Timeout, Budget time.Duration
	// Unsealed gives the package the config's grants, and lets it have real effects.
	Unsealed bool
	// Skip names the tools, commands, shortcuts and flags to leave alone.
	Skip []string
	// Timelines keeps each stop with what happened there.
	Timelines bool
}

// A tour uses a package as a thorough user would. It makes no random choice.
type tour struct {
	*inspection
	TourOptions
	spent time.Duration
	// planned has what the tour has already made stops for, so that it makes them once.
	planned map[string]bool
	// reasons says why a tool or command has not yet run to a good end. It is "" for one that has.
	reasons map[evidence.Claim]string
	// unvisited are the stops that the budget left out.
	unvisited []stop
	// known has the errors that need no more confirming.
	known map[errorKey]bool
	// used is the HOME of every Pi in the tours of an upgrade. Without it, each Pi gets a fresh one.
	used *usedHome
}

func newTour(i *inspection, options TourOptions) *tour {
	options.Budget = cmp.Or(options.Budget, DefaultBudget)
	t := &tour{inspection: i, TourOptions: options, planned: map[string]bool{}, reasons: map[evidence.Claim]string{}, known: map[errorKey]bool{}}
	for _, p := range i.Processes {
		for _, e := range p.Errors {
			t.known[keyOf(e)] = true
		}
	}
	return t
}

// Tour adds a tour of the package to what Inspect has seen. An error is the machine's trouble.
func (in *Inspector) Tour(ctx context.Context, install *sandbox.Install, seen *evidence.Inspection, options TourOptions) error {
	i := &inspection{Inspector: in, Inspection: *seen, install: install, timeout: options.Timeout}
	if !i.hasCodeToRun() {
		return nil
	}
	t := newTour(i, options)
	err := i.timed(ctx, "tour", t.run)
	if errors.Is(err, sandbox.ErrCannotSeal) {
		t.leaveOut("the tour could not be sealed")
		i.note("The tour was skipped: " + evidence.FirstLine(err.Error()) + ". With --exercise it runs unsealed.")
	} else if err != nil {
		return err
	}
	t.explainUnreached()
	*seen = i.Inspection
	return nil
}

// mindsUI matches code that may behave otherwise with no user interface.
var mindsUI = regexp.MustCompile(`\bhasUI\b|\.mode\b|\bui\b`)

func (t *tour) run(ctx context.Context) error { return t.runFrom(ctx, launch{}) }

// runFrom is the whole tour, whose main part is launched in the given way.
func (t *tour) runFrom(ctx context.Context, main launch) error {
	err := t.visit(ctx, main, slices.Concat(t.openingStops(), t.firstVisits(t.Loaded), t.eventStops()))
	noTerminal := errors.Is(err, proc.ErrNoTerminal)
	if noTerminal {
		t.note("This system has no pseudo-terminal, so the tour ran with no user interface and nothing was drawn.")
	} else if err != nil {
		return err
	}
	if err := t.visitProviders(ctx); err != nil {
		return err
	}
	if flags := t.flagArguments(); len(flags) > 0 {
		if err := t.visit(ctx, launch{print: noTerminal, args: flags}, t.openingStops()); err != nil {
			return err
		}
	}
	if stops := t.headlessStops(); len(stops) > 0 && (noTerminal || t.codeMatches(mindsUI)) {
		return t.visit(ctx, launch{print: true}, stops)
	}
	return nil
}

func (t *tour) codeMatches(pattern *regexp.Regexp) bool {
	for file := range t.Imports.Files {
		if text, read := t.contents.Text[file]; !read || pattern.MatchString(text) {
			return true
		}
	}
	return false
}

// visit plays stops, and those that they lead to. A stop may end Pi or never return, and then the rest get another.
func (t *tour) visit(ctx context.Context, how launch, queue []stop) error {
	for started := false; len(queue) > 0 && (!started || t.spent < t.Budget); started = true {
		played := 0
		walked, err := t.walk(ctx, how, func(p *stopRunner) error {
			if !started {
				t.spent -= p.elapsed() // Only a start that the package made necessary counts against it.
			}
			replacedState := t.used.watch()
			// What the user can reach at once is visited at any cost.
			for len(queue) > 0 && (t.spent+p.elapsed() < t.Budget || played == 0) {
				next := queue[0]
				queue, played = queue[1:], played+1
				v, err := p.play(next)
				if t.keepReasons(v, how); err != nil {
					return err
				}
				if how.args != nil {
					queue = append(queue, t.newlyRegistered(p)...)
				} else if !how.print {
					queue = append(queue, t.follow(p, v)...)
				}
				slices.SortStableFunc(queue, func(a, b stop) int { return cmp.Compare(a.round, b.round) })
				// Any tool or command may be the first that a user tries after the upgrade.
				if len(queue) > 0 && queue[0].round == firstRound && next.subject.Name != "" && replacedState() {
					break
				}
			}
			_, err := p.play(stop{steps: outliveSession})
			return err
		})
		if t.spent += walked.elapsed; err != nil {
			return err
		}
		if err := t.keep(ctx, how, walked); err != nil {
			return err
		}
		if played == 0 {
			t.note(fmt.Sprintf("The tour could not begin%s, because Pi did not start with the package there.", how))
			t.leaveOut("Pi did not start for the tour")
			return nil
		}
	}
	t.unvisited = append(t.unvisited, slices.DeleteFunc(queue, func(s stop) bool { return s.round == againRound })...)
	return nil
}

// keepReasons records how a stop went for its tool or command.
func (t *tour) keepReasons(v *visit, how launch) {
	if v.ran && v.subject.Kind == evidence.Tools && !slices.Contains(t.Reached.Tools, v.subject.Name) {
		t.Reached.Tools = append(t.Reached.Tools, v.subject.Name)
	}
	if v.subject.Kind == evidence.Commands && !slices.Contains(t.Reached.Commands, v.subject.Name) {
		t.Reached.Commands = append(t.Reached.Commands, v.subject.Name)
	}
	t.Reached.Terminal = t.Reached.Terminal || !how.print
	if _, tried := t.reasons[v.subject]; v.subject.Name != "" && (!tried || v.obstacle == "") {
		t.reasons[v.subject] = v.obstacle
	}
}

// leaveOut gives a reason for all that the tour has not tried.
func (t *tour) leaveOut(reason string) {
	for _, claim := range t.Loaded.Claims {
		if _, tried := t.reasons[claim]; !tried && slices.Contains(skippableKinds, claim.Kind) && claim.Kind != evidence.Flags {
			t.reasons[claim] = reason
		}
	}
}

func (t *tour) explainUnreached() {
	var names []string
	for _, s := range t.unvisited {
		if label := s.label(); !slices.Contains(names, label) {
			names = append(names, label)
		}
	}
	if len(names) > 0 {
		t.note(fmt.Sprintf("The tour's budget of %s ran out before it had tried everything of: %s. Raise tour.budget to go further.", t.Budget, evidence.List(names)))
		t.leaveOut("the tour's budget ran out")
	}
	t.Unreached = append(t.Unreached, t.Loaded.Unstarted...)
	for _, claim := range t.Loaded.Claims {
		if claim.Kind == evidence.MCPTools {
			claim.Kind = evidence.Tools
		}
		reason := t.reasons[claim]
		if t.skips(claim) {
			reason = "the config skips it"
		}
		if reason != "" {
			t.Unreached = append(t.Unreached, evidence.Unreached{Kind: claim.Kind, Name: claim.Name, Reason: reason})
		}
	}
}

// skippableKinds are the kinds of thing that the tour uses by name.
var skippableKinds = []string{evidence.Tools, evidence.Commands, evidence.Shortcuts, evidence.Flags, evidence.Providers, evidence.VirtualModels, evidence.MCPTools}

// Skips reports whether a name in the config's skip list means a claim. It may be written as a user types it.
func Skips(name string, claim evidence.Claim) bool {
	typed := map[string]string{evidence.Commands: "/", evidence.Flags: "--"}[claim.Kind] + claim.Name
	return slices.Contains(skippableKinds, claim.Kind) && (name == claim.Name || name == typed)
}

func (t *tour) skips(claim evidence.Claim) bool {
	return slices.ContainsFunc(t.Skip, func(name string) bool { return Skips(name, claim) })
}
