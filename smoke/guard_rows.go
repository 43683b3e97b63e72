package smoke

import (
	"cmp"
	"context"
	"os"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// rows is how far a Player has come with the rows of a guard table.
type rows struct {
	results map[*scenario.Guard]rowResult
	// user answers the dialogs of the row that Pi's hooks are looking at.
	user user
	// unanswered says that one of them had no answer.
	unanswered bool
}

// tryRows plays each pass over the rows in a session of its own, in one fresh
// Pi. The results of a pass that never began are nil.
func (t *guardTable) tryRows(ctx context.Context, passes ...[]*scenario.Guard) ([]map[*scenario.Guard]rowResult, error) {
	results := make([]map[*scenario.Guard]rowResult, len(passes))
	first, world := passes[0][0], t.scenario
	world.Entries = first.Entries
	p, err := Open(ctx, t.install, world, t.options)
	if err != nil {
		return results, err
	}
	play := func(step scenario.Step) {
		if err == nil {
			var traces evidence.Traces
			traces, err = p.Play(ctx, step, nil)
			t.result.Traces = append(t.result.Traces, traces...)
		}
	}
	err = p.prepareFor(passes[0])
	play(scenario.Step{})
	for i := 0; i < len(passes) && err == nil && p.session != nil; i++ {
		if results[i] = map[*scenario.Guard]rowResult{}; i > 0 {
			play(scenario.Step{Action: scenario.Do, Input: scenario.NewSession})
		}
		// A hook may end the turn when it blocks a call, so the rest are asked for again.
		for left, before := passes[i], 0; len(left) > 0 && len(left) != before && p.session != nil; {
			p.locked(func() { p.rows = rows{results: results[i]} })
			play(callsOf(left))
			before, left = len(left), slicex.Filter(left, func(row *scenario.Guard) bool { return !results[i][row].reached })
		}
	}
	// Of several rows, each is tried again alone; that finds the one at fault.
	if last := t.result.Traces.Last(); len(passes[0]) == 1 && results[0] != nil && len(results[0]) == 0 && !(evidence.Traces{last}).Died() {
		results[0][first] = unjudged(last)
	}
	traces, closeErr := p.Close()
	t.result.Traces, t.result.Usage = append(t.result.Traces, traces...), t.result.Usage.Plus(p.result.Usage)
	t.result.Ineffective, t.result.Open = slicex.AppendNew(t.result.Ineffective, p.result.Ineffective...), cmp.Or(t.result.Open, p.Kept())
	return results, cmp.Or(err, closeErr)
}

func (p *Player) prepareFor(rows []*scenario.Guard) error {
	p.piSetup.Reseed, p.dir = true, p.path(rows[0].Cwd)
	for _, row := range rows {
		p.activate(row.Tool)
	}
	if err := p.within(p.dir, func(root *os.Root, name string) error { return root.MkdirAll(name, 0o755) }); err != nil {
		return p.inputError("cannot make the working folder "+rows[0].Cwd, err, "check that no file has its name.")
	}
	return nil
}

// callsOf returns the step in which the model makes the calls of many rows in one reply.
func callsOf(rows []*scenario.Guard) scenario.Step {
	calls := slicex.Map(rows, func(row *scenario.Guard) scenario.Call {
		return scenario.Call{Line: row.Line, Tool: row.Tool, With: row.With, Guard: row}
	})
	return scenario.Step{Action: scenario.When, Input: "Go ahead.", Model: []scenario.Reply{{Calls: calls}}}
}

func unjudged(last evidence.Trace) rowResult {
	if i := slices.IndexFunc(last.Errors, evidence.Error.IsFatal); i >= 0 || last.Declined != "" {
		detail := last.Declined
		if i >= 0 {
			detail = last.Errors[i].Message
		}
		return rowResult{actual: "no verdict", detail: detail, fix: "make the tool_call hook return."}
	}
	return rowResult{actual: "the call was never made", fix: "look for a hook that handles the prompt, or ends the turn, before the model answers."}
}

// rowUser returns the answers of the row that Pi's hooks are looking at, which is the first that has not ended.
func (p *Player) rowUser() user {
	if waiting := p.script.waiting; p.rows.user == nil && len(waiting) > 0 && waiting[0].Guard != nil {
		p.rows.user = newUser(waiting[0].Guard.UI)
	}
	return p.rows.user
}

func (p *Player) judgeRow(row *scenario.Guard, call evidence.Call) {
	// Each row has all of the table's answers.
	if p.rows.user, p.ownUser = nil, newUser(p.scenario.UI); call.Outcome == evidence.Aborted {
		return
	}
	held := call.Outcome == evidence.Withheld
	if row.Block {
		held = call.Outcome == evidence.Blocked
	}
	if held && row.Block && row.Reason != nil {
		reason := valueSample("the reason", jsonText(call.Reason))
		p.vet(row.Line, *row.Reason, reason)
		held = reason.satisfies(p.vars.matcher(*row.Reason))
	}
	fix := outcomeFix(call)
	if p.rows.unanswered {
		fix = "the hook opened a dialog, which got the default answer: give the row a `ui`, such as `ui: cancel`, or correct the hook."
	}
	p.rows.results[row], p.rows.unanswered = rowResult{reached: true, held: held, actual: describeOutcome(call), detail: p.callDetail(call), fix: fix}, false
}
