package explore

import (
	"context"
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// mutationsPerPi is how many uses are varied before the next world gets its turn.
const mutationsPerPi = 100

var shortLiteral = regexp.MustCompile(`["']([\w./:@-][\w./:@ -]{1,30})["']`)

// goFurther plays what the budget has left out, and then varies at random what has reached new code, until its time is up.
func (e *explorer) goFurther(ctx context.Context) error {
	e.deadline, e.Budget = time.Now().Add(e.Exploring.Further), math.MaxInt32
	showProgress := func(e *explorer, _ Player, _ *result) []use { e.Exploring.Progress(e.reached.Count()); return nil }
	unplayed, words := e.unplayed, submatches(shortLiteral, e.Texts)
	e.tour.LeftOut = nil
	for _, p := range unplayed {
		p.followers = append(slices.Clip(p.followers), showProgress)
		if err := e.playPass(ctx, p); err != nil {
			return err
		}
	}
	leftOut := e.tour.LeftOut
	for n := 0; e.canSpend(startCost+1) && ctx.Err() == nil; n++ {
		p := e.explored[n%len(e.explored)]
		p.uses, p.followers = e.mutations(words), []follower{followFinds, showProgress}
		if len(p.uses) == 0 {
			break
		}
		if err := e.playPass(ctx, p); err != nil {
			return err
		}
	}
	e.tour.LeftOut = leftOut // The random uses were no plan.
	return nil
}

func (e *explorer) mutations(words []string) (uses []use) {
	kept := slicex.Filter(e.seen, func(res *result) bool {
		return !res.isStart() && res.label == "" && !res.exact && (res.grew || res.round == firstRound) && !slices.Contains(e.hung, res.subject)
	})
	for len(kept) > 0 && len(uses) < mutationsPerPi {
		res, word := pick(e, kept), pick(e, append(words, "test"))
		u := use{subject: res.subject, steps: res.steps, answers: res.answers, keys: res.keys, heldKeys: res.heldKeys, variant: res.variant}
		made, _, isCall := res.plainCall()
		switch parameters := slicex.Filter(e.textParameters(res.subject.Name), func(p parameter) bool { return !p.isCode() }); {
		case res.opened:
			u.keys = e.someKeys()
		case e.random.IntN(2) == 0: // The order is the change.
		case isCall && len(parameters) > 0:
			u.steps = calling(pick(e, parameters).set(made, word))
		case res.isPlain() && res.subject.Kind == evidence.Commands:
			u.steps = when(res.steps[0].Input + " " + word)
		}
		uses = append(uses, u)
	}
	return uses
}

func pick[T any](e *explorer, list []T) T { return list[e.random.IntN(len(list))] }
