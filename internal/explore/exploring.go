package explore

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

// Exploring says how to go on from the tour's own uses.
type Exploring struct {
	Seed uint64
	// Further, if set, is how long to go on once nothing that is planned is left. Progress is then told of the blocks.
	Further  time.Duration
	Progress func(report.Count)
	// Earlier is what going further has found in earlier runs.
	Earlier evidence.Corpus
}

// discoveries are what exploring has to go on from.
type discoveries struct {
	reached evidence.Blocks
	random  *rand.Rand
	// world counts the worlds that have been made up.
	world int
	// seen are the results of the main pass and of exploring, and explored the passes of exploring.
	seen     []*result
	explored []pass
	// unplayed has the uses that the budget left out.
	unplayed []pass
	// spare is what the tour had left of its own budget when exploring began. Repeats may use it.
	spare int
	// beyond says that what a default run plays is over.
	beyond bool
	// deadline is set while going further.
	deadline time.Time
}

// A source returns the uses that a result suggests.
type source func(*explorer, *result) []use

// leads may reach more code, and follow a result that has. attacks may break it, and follow any.
var (
	leads   = []source{namedValues, usageLines, otherRows, namedKeys, afterCommand, ownRoutes}
	attacks = []source{refusalValues, realIDs, awkwardArguments, shellSyntax, failingWorld, cutFiles}
)

// noteReach asks what a use has run, and keeps one that was explored and has reached new code.
func (r *run) noteReach(res *result) {
	if r.Exploring == nil || r.launch.Mode != scenario.TUI || r.then == nil && !r.explores {
		return
	}
	// Asking V8 takes as long as a step, and the tour's own late uses and variants lead to nothing more.
	leadsOn := r.explores || res.round <= variantRound && (!res.variant || res.subject.Name == "")
	if r.seen = append(r.seen, res); !r.goesOn() || !leadsOn {
		return
	}
	if res.grew = r.reached.Add(r.player.Reached()); res.grew && r.explores {
		r.keepFind(r.pass, res.subject, res.played)
	}
}

// allow adds to the budget a half of what the config has given the tour.
func (e *explorer) allow() {
	e.Budget = e.tour.Steps + e.promised() + e.tour.Budget/2
}

// exploringPass goes on from the main pass, in the same world.
func (e *explorer) exploringPass(launch scenario.Scenario) pass {
	e.spare = e.Budget - e.tour.Steps
	e.allow()
	e.random = rand.New(rand.NewPCG(e.Exploring.Seed, 0)) //nolint:gosec // The choices must repeat.
	launch.Sealed = true
	p := pass{launch: launch, explores: true, followers: []follower{followFinds}}
	for _, res := range e.seen {
		p.uses = append(p.uses, e.suggestedBy(res, true)...)
	}
	p.uses = slices.Concat(p.uses, e.patternUses(), e.sequenceUses(), e.projectUses())
	if slices.ContainsFunc(e.seen, func(res *result) bool { return res.effects.StartedWork() }) {
		// What the main pass has left running must show before anything can end this Pi.
		p.uses = append(p.uses, use{steps: slices.Concat(outliveSession, e.openingUses()[0].steps), variant: true})
	}
	e.explored = append(e.explored, p)
	return p
}

func (e *explorer) suggestedBy(res *result, withLeads bool) (uses []use) {
	for _, suggest := range slices.Concat(slicex.Filter(leads, func(source) bool { return withLeads }), attacks) {
		uses = append(uses, suggest(e, res)...)
	}
	return uses
}

// followFinds varies a use that has reached new code.
func followFinds(e *explorer, player Player, res *result) []use {
	uses := e.suggestedBy(res, res.grew)
	if res.next != nil {
		uses = append(uses, res.next(res)...)
	}
	if res.grew && res.label == "" {
		for _, follow := range []follower{otherAnswers, commandArguments, newlyRegistered, variants} {
			uses = append(uses, follow(e, player, res)...)
		}
	}
	return uses
}

// exploreWorlds plays the worlds that are made up of what the package has looked for, and then goes further if it may.
func (e *explorer) exploreWorlds(ctx context.Context) error {
	if len(e.explored) == 0 {
		return nil
	}
	e.allow()
	for p, more := e.supply(e.explored[0]); more; p, more = e.supply(p) {
		e.explored = append(e.explored, p)
		if err := e.playPass(ctx, p); err != nil {
			return err
		}
	}
	e.beyond = true
	if err := e.playCorpus(ctx, e.Exploring.Earlier); err != nil || e.Exploring.Further == 0 {
		return err
	}
	return e.goFurther(ctx)
}

// isPlain reports whether a result is that of one tool, command or shortcut, used in the ordinary way.
func (res *result) isPlain() bool {
	return res.subject.Name != "" && !res.variant && !res.exact && res.ended == evidence.Idle && len(res.steps) == 1
}

func (res *result) isStart() bool { return res.steps[0].Action == "" }

// again returns steps that have the package do what it did in a result. A new session stands for Pi's start.
func (res *result) again() []scenario.Step {
	if res.isStart() {
		return do(scenario.NewSession)
	}
	return res.steps
}

// fewer reports whether something is met for no more than the nth time in this world.
func (e *explorer) fewer(n int, parts ...string) bool {
	for i := range n {
		if e.once(append(parts, string(rune('a'+i)))...) {
			return true
		}
	}
	return false
}

func first[T any](n int, list []T) []T { return list[:min(n, len(list))] }
