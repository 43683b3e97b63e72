package smoke

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/host/pi"
)

// A guardRunner has the model make the calls of many rows in one reply, and lets none of them run.
type guardRunner struct {
	*scenarioEnv
	// open holds the rows that have no result yet. The first is the one that Pi's hooks are looking at.
	open []*Guard
	// armed says that the next reply makes their calls.
	armed   bool
	byID    map[string]*Guard
	results map[*Guard]rowResult
	// users answer the dialogs of the current row, and defaulted says that they lacked an answer.
	users     []user
	defaulted bool
}

// tryRows plays each pass over the rows in a session of its own, in one fresh
// Pi. The results of a pass that never began are nil.
func (r *scenarioRun) tryRows(ctx context.Context, passes ...[]*Guard) (results []map[*Guard]rowResult, err error) {
	results = make([]map[*Guard]rowResult, len(passes))
	g := &guardRunner{byID: map[string]*Guard{}}
	if g.scenarioEnv, err = r.newEnv(ctx, g); err != nil {
		return results, err
	}
	defer g.close()
	if err := g.startFor(ctx, passes[0]); err != nil {
		return results, err
	}
	for i := 0; i < len(passes) && err == nil && g.session.Loaded(); i++ {
		if i > 0 {
			err = g.session.NewSession()
		}
		if err == nil {
			results[i], err = g.pass(passes[i])
		}
	}
	if err != nil && !pi.Failed(err) {
		return results, err
	}
	end, closeErr := g.stop()
	// Of several rows, each is tried again alone; that finds the one at fault.
	if rows := passes[0]; len(rows) == 1 && results[0] != nil && len(results[0]) == 0 && !end.Process.Dead() {
		results[0][rows[0]] = unjudged(err)
	}
	return results, closeErr
}

func unjudged(err error) rowResult {
	if err == nil || errors.Is(err, pi.ErrGone) {
		return rowResult{actual: "the call was never made", fix: "look for a hook that handles the prompt, or ends the turn, before the model answers."}
	}
	return rowResult{actual: "no verdict", detail: err.Error(), fix: "make the tool_call hook return."}
}

func (g *guardRunner) startFor(ctx context.Context, rows []*Guard) error {
	g.piSetup.Entries, g.piSetup.Reseed = g.entries(rows[0].Entries), true
	for _, row := range rows {
		g.activate(row.Tool)
	}
	dir := g.path(rows[0].Cwd)
	if err := g.within(dir, func(root *os.Root, name string) error { return root.MkdirAll(name, 0o755) }); err != nil {
		return g.inputError("cannot make the working folder "+rows[0].Cwd, err, "check that no file has its name.")
	}
	return g.start(ctx, launch{mode: RPC, dir: dir})
}

// pass prompts until every row has a result: a hook may end the turn when it blocks a call.
func (g *guardRunner) pass(rows []*Guard) (results map[*Guard]rowResult, err error) {
	results = map[*Guard]rowResult{}
	g.locked(func() { g.open, g.results = slices.Clone(rows), results })
	for left, before := len(rows), 0; left > 0 && left != before && err == nil; {
		g.locked(func() { g.armed = true })
		err = g.session.Prompt("Go ahead.")
		g.locked(func() { before, left = left, len(g.open) })
	}
	return results, err
}

func (g *guardRunner) reply() model.Reply {
	if !g.armed {
		return defaultReply
	}
	g.armed, g.users, g.defaulted = false, nil, false
	return model.Reply{Calls: mapped(g.open, func(row *Guard) model.Call {
		call := g.modelCall(row.Line, row.Tool, row.With)
		g.byID[call.ID] = row
		return call
	})}
}

func (g *guardRunner) decide(pi.Call) pi.Directive {
	return pi.Directive{Withhold: true}
}

func (g *guardRunner) answer(dialog pi.Dialog) pi.Answer {
	if g.users == nil {
		g.users = []user{newUser(g.scenario.UI)}
		if len(g.open) > 0 && !g.armed {
			g.users = slices.Insert(g.users, 0, newUser(g.open[0].UI))
		}
	}
	answer, found := g.ask(dialog, g.users...)
	g.defaulted = g.defaulted || !found
	return answer
}

func (g *guardRunner) observe(event pi.Event) {
	if event.Kind != pi.KindCall {
		return
	}
	call := *event.Call
	row := g.byID[call.ID]
	if row == nil || call.Outcome == pi.Aborted {
		return
	}
	g.open = slices.DeleteFunc(g.open, func(other *Guard) bool { return other == row })
	held := call.Outcome == pi.Withheld
	if row.Block {
		held = call.Outcome == pi.Blocked
	}
	if held && row.Block && row.Reason != nil {
		reason := valueSample("the reason", jsonText(call.Reason))
		g.vet(row.Line, *row.Reason, reason)
		held = reason.satisfies(g.vars.matcher(*row.Reason))
	}
	fix := outcomeFix(call)
	if g.defaulted {
		fix = "the hook opened a dialog, which got the default answer: give the row a `ui`, such as `ui: cancel`, or correct the hook."
	}
	g.results[row] = rowResult{reached: true, held: held, actual: describeOutcome(call), detail: g.callDetail(call), fix: fix}
	g.users, g.defaulted = nil, false
}
