// Package explore decides what the tour tries next. It starts no process and judges nothing: a Stage
// plays its steps, and its caller says which errors are worth a repeat. Its choices come from a seed.
package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// DefaultBudget is how many steps the tour of one package may take on each Pi. Exploring may take as many again.
const DefaultBudget = 400

const (
	// startCost is how many steps a start of Pi counts for, since it takes about as long.
	startCost = 10
	// stepTimeout bounds a step in which Pi does not answer, or a hook does not return.
	stepTimeout = 20 * time.Second
)

// A Stage plays scenarios, each in a fresh Pi. An error of either function means that no verdict is possible.
type Stage struct {
	// Open sets up a scenario's world, and Run plays its steps too.
	Open func(context.Context, scenario.Scenario) (Player, error)
	Run  func(context.Context, scenario.Scenario) (evidence.Traces, error)
}

// A Player plays one step at a time. A step with no action starts Pi.
type Player interface {
	Play(context.Context, scenario.Step, func(evidence.Dialog) scenario.Answer) (evidence.Traces, error)
	State() evidence.State
	Loaded() []*evidence.Loaded
	Arguments(command, prefix string) evidence.CommandArguments
	Reached() []evidence.Account
	Close() (evidence.Traces, error)
}

// A Package is what is known of a package before its tour.
type Package struct {
	Loaded *evidence.Loaded
	// Events are those that this Pi emits.
	Events []string
	// CodeMatches reports whether the package's code may have a pattern.
	CodeMatches func(*regexp.Regexp) bool
	// Texts are those of its files of code that were read, and Docs those of its README, skills and other pages.
	Texts, Docs []string
}

// Options say how to tour a package.
type Options struct {
	// World is where each Pi starts. The Stage adds it to Given, which is the author's.
	World, Given scenario.World
	// Exploring, if set, has the tour go on from what it has seen.
	Exploring *Exploring
	// Budget is in steps, replays included. Zero means DefaultBudget.
	Budget int
	// TimeLimit, if set, ends the tour with an error. Timeout, if set, may shorten the bound on each step.
	TimeLimit, Timeout time.Duration
	// Granted gives the package the config's grants, so that it has real effects. A replay never has them.
	Granted bool
	// NoTerminal says that this system has none.
	NoTerminal bool
	// KeepPlays has the tour say what each Pi was given, so that it can be played again.
	KeepPlays bool
	Skips     []evidence.Skip
	// Suspect says which errors get a repeat. Those whose keys are Known do not.
	Suspect func(evidence.Trace, evidence.Error) bool
	Known   []string

	// Compare returns the breaches that the last of some steps shows beside the others. They join its errors.
	Compare func(evidence.Traces) []evidence.Error
	// UsedHome says that every Pi starts in the same HOME, for an upgrade. The tour then leaves out its trials of Pi's duties.
	UsedHome bool
	// Sessions are the files of earlier sessions. The main part continues the first, and each other gets one round.
	Sessions []string
	// Spoiled, if set, says whether the first use of each tool and command needs another Pi from here on.
	Spoiled func() bool
}

const readme, readmeText = "README.md", "A test project."

// World returns the small Git project in which a tour takes place, with a skill in the user's HOME.
func World() scenario.World {
	return scenario.World{Branch: "main", Files: map[string]string{
		readme:                             "# Demo\n\n" + readmeText + "\n",
		"package.json":                     `{"name": "demo", "version": "1.0.0"}` + "\n",
		"src/index.js":                     "// TODO: test\nexport const greet = (name) => 'Hello ' + name;\n",
		"~/.pi/agent/skills/tidy/SKILL.md": "---\ndescription: Tidies code\n---\nTidy it.\n",
	}}
}

type explorer struct {
	Package
	Options
	stage Stage
	tour  evidence.Tour
	began time.Time
	// planned has what uses have already been made for, so that they are made once.
	planned map[string]bool
	// hung are the subjects whose further uses would only wait as long again, or spoil another session.
	hung []evidence.Claim
	// suspects are the errors of the running Pi that still need their repeats.
	suspects []suspect
	// results are those of the main pass, from which later uses are made.
	results []*result
	discoveries
	// coming are the passes after the one that is being played.
	coming []pass
}

// A pass is some uses, and the way in which Pi is started for them.
type pass struct {
	launch scenario.Scenario
	uses   []use
	// followers make more uses of what came of one.
	followers []follower
	// earned, if set, gives the uses in their place, from what the passes before have shown.
	earned func() []use
	// then, if set, returns a pass that goes on in the same Pi.
	then func() pass
	// explores says that what the uses find is kept. supplied says that the world has made-up parts.
	explores, supplied bool
}

func (p pass) usesNow() []use {
	if p.earned != nil {
		return p.earned()
	}
	return p.uses
}

func newExplorer(stage Stage, pkg Package, options Options) *explorer {
	options.Budget, options.Known = cmp.Or(options.Budget, DefaultBudget), slices.Clone(options.Known)
	e := &explorer{Package: pkg, Options: options, stage: stage, began: time.Now(), planned: map[string]bool{}}
	e.tour.Budget = e.Budget
	return e
}

// Tour uses a package as a thorough user would. What it has seen is returned with an error too.
func Tour(ctx context.Context, stage Stage, pkg Package, options Options) (evidence.Tour, error) {
	e := newExplorer(stage, pkg, options)
	passes := e.passes()
	for i, p := range passes {
		e.coming = passes[i+1:]
		if err := e.playPass(ctx, p); err != nil {
			return e.tour, err
		}
		if p.then != nil && e.explored != nil {
			e.Budget, e.spare = min(e.tour.Steps, e.Budget)+e.spare, 0
		}
	}
	for _, claim := range slicex.Filter(e.Loaded.Claims, e.skips) {
		e.leave(claim, "the config skips it")
	}
	err := e.exploreWorlds(ctx)
	return e.tour, err
}

// readsHasUI matches code that may behave otherwise with no user interface.
var readsHasUI = regexp.MustCompile(`\bhasUI\b|\.mode\b|\bui\b`)

func (e *explorer) passes() (passes []pass) {
	bare := e.bareUses()
	launch := func(mode scenario.Mode, args ...string) scenario.Scenario {
		s := scenario.Scenario{World: e.World, Mode: mode, Sealed: !e.Granted, Timeout: min(cmp.Or(e.Timeout, stepTimeout), stepTimeout)}
		if s.Args = args; e.NoTerminal && mode == scenario.TUI {
			s.Mode = scenario.Print
		}
		return s
	}
	main := pass{launch: launch(scenario.TUI), followers: followers}
	main.uses = slices.Concat(e.openingUses(), e.firstUses(e.Loaded), e.eventUses(), e.typingUses())
	if !e.UsedHome {
		main.uses, main.followers = append(main.uses, e.trials()...), slices.Concat(followers, trialFollowers)
	}
	if e.Exploring != nil {
		main.then = func() pass { return e.exploringPass(main.launch) }
	}
	for i, session := range e.Sessions {
		if resumed := launch(scenario.TUI, "--session", session); i == 0 {
			main.launch = resumed
		} else {
			passes = append(passes, pass{launch: resumed, uses: slices.Concat(e.openingUses(), bare)})
		}
	}
	if !e.NoTerminal {
		passes = slices.Insert(passes, 0, main)
	}
	passes = append(passes, e.providerPasses(launch(scenario.RPC))...)
	if flags := e.flagArguments(); len(flags) > 0 {
		passes = append(passes, pass{launch: launch(scenario.TUI, flags...), uses: e.openingUses(), followers: []follower{newlyRegistered}})
	}
	if headless := slices.Concat(bare, e.toolEventUses()); len(headless) > 0 && (e.NoTerminal || e.CodeMatches(readsHasUI)) {
		passes = append(passes, pass{launch: launch(scenario.Print), uses: headless})
	}
	if !e.UsedHome {
		passes = append(passes, pass{launch: embedded(launch(scenario.RPC)), earned: e.embeddedUses})
	}
	return passes
}

// playPass plays uses, and those that they lead to. A use may end Pi or never return, and then the rest get another.
func (e *explorer) playPass(ctx context.Context, p pass) error {
	queue := e.ordered(p.usesNow())
	for len(queue) > 0 && e.canSpend(startCost+1) {
		run, err := e.start(ctx, p)
		if err != nil {
			return err
		}
		started := run.goesOn()
		queue, err = e.playQueue(ctx, run, queue, p.followers)
		if err == nil && p.then != nil && run.goesOn() && p.launch.Sealed {
			e.leaveOut(p, queue)
			e.reached.Add(run.player.Reached())
			p = p.then()
			run.pass = p
			queue, err = e.playQueue(ctx, run, e.ordered(p.uses), p.followers)
		}
		if err = errors.Join(err, run.close(ctx)); err == nil {
			err = e.findRepeats(ctx, run)
		}
		if err != nil {
			return err
		}
		if !started {
			for _, u := range slicex.Filter(queue, func(use) bool { return !p.explores }) {
				e.leave(u.subject, "Pi did not start for the tour")
			}
			return nil
		}
	}
	if e.leaveOut(p, queue); p.then != nil {
		return e.playPass(ctx, p.then())
	}
	return nil
}

// leaveOut notes the uses that the budget has no room for.
func (e *explorer) leaveOut(p pass, uses []use) {
	if p.uses, p.earned, p.then = uses, nil, nil; len(uses) > 0 {
		e.unplayed = append(e.unplayed, p)
	}
	for _, u := range uses {
		left := u.describe(p)
		if u.round == againRound {
			left.Name += ", once more"
		}
		e.tour.LeftOut = append(e.tour.LeftOut, left)
	}
}

// playQueue returns the uses that are left when the budget or this Pi is at its end.
func (e *explorer) playQueue(ctx context.Context, run *run, queue []use, followers []follower) ([]use, error) {
	// The first use is what this Pi was started for.
	for first := true; len(queue) > 0 && run.goesOn() && (first || e.canSpend(costOf(queue[0].steps))); first = false {
		if e.TimeLimit > 0 && e.deadline.IsZero() && time.Since(e.began) > e.TimeLimit {
			return queue, fmt.Errorf("the tour passed its time limit of %s after %d steps\n  fix: raise or remove tour.budget, or lower tour.steps", e.TimeLimit, e.tour.Steps)
		}
		result, err := run.play(ctx, queue[0])
		if err != nil {
			return queue, err
		}
		queue = queue[1:]
		for _, follow := range followers {
			if run.goesOn() {
				queue = append(queue, follow(e, run.player, result)...)
			}
		}
		queue = e.ordered(queue)
		if len(queue) > 0 && queue[0].round == firstRound && result.subject.Name != "" && e.Spoiled != nil && e.Spoiled() {
			break
		}
	}
	return queue, nil
}

// ordered puts the most telling uses first, and drops those of what has hung.
func (e *explorer) ordered(uses []use) []use {
	uses = slicex.Filter(uses, func(u use) bool { return !slices.Contains(e.hung, u.subject) })
	slices.SortStableFunc(uses, func(a, b use) int { return cmp.Compare(a.round, b.round) })
	return uses
}

// costOf returns how many steps some steps count for.
func costOf(steps []scenario.Step) int {
	cost := 0
	for _, step := range steps {
		switch {
		case step.Does(scenario.Restart):
			cost += 1 + startCost
		case step.Action != scenario.Break: // Pi takes no part in that.
			cost++
		}
	}
	return cost
}

// promised returns how many steps are kept for the passes that are still to come.
func (e *explorer) promised() (steps int) {
	for _, p := range e.coming {
		if uses := p.usesNow(); len(uses) > 0 {
			steps += startCost + len(uses)
		}
	}
	return min(steps, e.Budget/3)
}

// canSpend reports whether exploring may take so many steps, and leave enough for the repeats and the later passes.
func (e *explorer) canSpend(steps int) bool {
	reserved := min(len(e.suspects)*repeatCost, e.Budget/3) + e.promised() + len(outliveSession)
	return e.tour.Steps+steps+reserved <= e.Budget && (e.deadline.IsZero() || time.Now().Before(e.deadline))
}

// once reports whether the tour meets something for the first time in this world.
func (e *explorer) once(parts ...string) bool {
	return e.onceEver(append(parts, fmt.Sprint(e.world))...)
}

func (e *explorer) onceEver(parts ...string) bool {
	key := strings.Join(parts, "\x00")
	defer func() { e.planned[key] = true }()
	return !e.planned[key]
}

func (e *explorer) skips(claim evidence.Claim) bool {
	return slices.ContainsFunc(e.Skips, func(skip evidence.Skip) bool { return skip.Matches(claim) })
}

// leave gives the reason for something that is not tried.
func (e *explorer) leave(claim evidence.Claim, reason string) {
	if claim.Kind == evidence.MCPTools {
		claim.Kind = evidence.Tools
	}
	if claim.Name != "" {
		e.tour.Untried = slicex.AppendNew(e.tour.Untried, evidence.Unreached{Kind: claim.Kind, Name: claim.Name, Reason: reason})
	}
}
