package explore

import (
	"regexp"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
)

var keepsState = regexp.MustCompile(`(?m)^\s{0,4}let\b|\.(push|set|add)\(|writeFile|appendEntry`)

// sequenceUses play the quick tools and commands after one another: each twice in turn, and then shuffled while that reaches new code.
func (e *explorer) sequenceUses() []use {
	quick := first(maxSamples, slicex.Filter(e.seen, func(res *result) bool {
		return res.isPlain() && res.grew && !res.opened && len(res.dialogs) == 0 && len(res.effects.Programs)+res.effects.Fetches == 0
	}))
	if len(quick) < 2 || !e.CodeMatches(keepsState) {
		return nil
	}
	var sequence func(steps []scenario.Step, isFirst bool) []use
	sequence = func(steps []scenario.Step, isFirst bool) []use {
		return []use{{round: lastRound, steps: slices.Concat(do(scenario.NewSession), steps), variant: true, label: "a sequence of uses", next: func(res *result) []use {
			if !res.grew && (!isFirst || len(quick) < maxValues) {
				return nil
			}
			shuffled := slices.Clone(steps)
			e.random.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
			return sequence(shuffled, false)
		}}}
	}
	return sequence(slices.Concat(slicex.Map(quick, func(res *result) []scenario.Step { return slices.Concat(res.steps, res.steps) })...), true)
}

// projects make the tour's project another, each from the one before.
var projects = []struct{ name, change string }{
	{"staged changes", "echo more >> README.md && git add -A"},
	{"a clean tree", "git add -A && git -c user.name=Test -c user.email=test@piverify.invalid commit -qm Change"},
	{"no commit yet", "rm -rf .git && git init -q"},
	{"no Git", "rm -rf .git"},
}

// projectUses play what has run Git in other projects.
func (e *explorer) projectUses() (uses []use) {
	var steps []scenario.Step
	for _, res := range e.seen {
		ranGit := slices.ContainsFunc(res.effects.WantsOf(evidence.WantsProgram), func(w evidence.Want) bool { return w.Name == "git" })
		if ranGit && res.ended == evidence.Idle && !res.variant && e.once(res.subject.Name, "projects") && e.fewer(maxVariants, "projects") {
			steps = append(steps, res.again()...)
		}
	}
	for _, project := range projects {
		if steps != nil && e.World.Branch != "" {
			uses = append(uses, use{
				round: projectRound, steps: append([]scenario.Step{madeUp(scenario.Exec, project.change)}, steps...), variant: true, label: "a project with " + project.name,
			})
		}
	}
	return uses
}
