package smoke

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/host/pi"
)

// A referee has the model make the calls of many rows in one reply, and lets none of them run.
type referee struct {
	*stage
	// open holds the rows that have no ruling yet. The first is the one that Pi's hooks are looking at.
	open []*Guard
	// armed says that the next reply makes their calls.
	armed   bool
	byID    map[string]*Guard
	rulings map[*Guard]ruling
	// users answer the dialogs of the current row, and defaulted says that they lacked an answer.
	users     []user
	defaulted bool
}

// tryRows plays each pass over the rows in a session of its own, in one fresh
// Pi. The rulings of a pass that never began are nil.
func (r *run) tryRows(ctx context.Context, passes ...[]*Guard) (rulings []map[*Guard]ruling, err error) {
	rulings = make([]map[*Guard]ruling, len(passes))
	ref := &referee{byID: map[string]*Guard{}}
	if ref.stage, err = r.newStage(ctx, ref); err != nil {
		return rulings, err
	}
	defer ref.close()
	if err := ref.startFor(ctx, passes[0]); err != nil {
		return rulings, err
	}
	for i := 0; i < len(passes) && err == nil && ref.session.Loaded(); i++ {
		if i > 0 {
			err = ref.session.NewSession()
		}
		if err == nil {
			rulings[i], err = ref.pass(passes[i])
		}
	}
	if err != nil && !pi.Failed(err) {
		return rulings, err
	}
	end, closeErr := ref.stop()
	// Of several rows, each is tried again alone; that finds the one at fault.
	if rows := passes[0]; len(rows) == 1 && rulings[0] != nil && len(rulings[0]) == 0 && !died(end.Findings) {
		rulings[0][rows[0]] = unjudged(err)
	}
	return rulings, closeErr
}

func unjudged(err error) ruling {
	if err == nil || errors.Is(err, pi.ErrGone) {
		return ruling{actual: "the call was never made", fix: "look for a hook that handles the prompt, or ends the turn, before the model answers."}
	}
	return ruling{actual: "no verdict", detail: err.Error(), fix: "make the tool_call hook return."}
}

func (ref *referee) startFor(ctx context.Context, rows []*Guard) error {
	ref.inside.Entries, ref.inside.Reseed = ref.entries(rows[0].Entries), true
	for _, row := range rows {
		ref.activate(row.Tool)
	}
	dir := ref.path(rows[0].Cwd)
	if err := ref.within(dir, func(root *os.Root, name string) error { return root.MkdirAll(name, 0o755) }); err != nil {
		return ref.inputError("cannot make the working folder "+rows[0].Cwd, err, "check that no file has its name.")
	}
	return ref.start(ctx, launch{mode: RPC, dir: dir})
}

// pass prompts until every row has a ruling: a hook may end the turn when it blocks a call.
func (ref *referee) pass(rows []*Guard) (rulings map[*Guard]ruling, err error) {
	rulings = map[*Guard]ruling{}
	ref.locked(func() { ref.open, ref.rulings = slices.Clone(rows), rulings })
	for left, before := len(rows), 0; left > 0 && left != before && err == nil; {
		ref.locked(func() { ref.armed = true })
		err = ref.session.Prompt("Go ahead.")
		ref.locked(func() { before, left = left, len(ref.open) })
	}
	return rulings, err
}

func (ref *referee) reply() model.Reply {
	if !ref.armed {
		return defaultReply
	}
	ref.armed, ref.users, ref.defaulted = false, nil, false
	return model.Reply{Calls: mapped(ref.open, func(row *Guard) model.Call {
		call := ref.modelCall(row.Tool, row.With)
		ref.byID[call.ID] = row
		return call
	})}
}

func (ref *referee) decide(pi.Call) pi.Directive {
	return pi.Directive{Withhold: true}
}

func (ref *referee) answer(dialog pi.Dialog) pi.Answer {
	if ref.users == nil {
		ref.users = []user{newUser(ref.scenario.UI)}
		if len(ref.open) > 0 && !ref.armed {
			ref.users = slices.Insert(ref.users, 0, newUser(ref.open[0].UI))
		}
	}
	answer, found := ref.ask(dialog, ref.users...)
	ref.defaulted = ref.defaulted || !found
	return answer
}

func (ref *referee) observe(event pi.Event) {
	if event.Kind != pi.KindCall {
		return
	}
	call := *event.Call
	row := ref.byID[call.ID]
	if row == nil || call.Outcome == pi.Aborted {
		return
	}
	ref.open = slices.DeleteFunc(ref.open, func(other *Guard) bool { return other == row })
	held := call.Outcome == pi.Withheld
	if row.Block {
		held = call.Outcome == pi.Blocked && (row.Reason == nil || ref.heldTo(textItems(call.Reason)[0])(*row.Reason))
	}
	fix := outcomeFix(call)
	if ref.defaulted {
		fix = "the hook opened a dialog, which got the default answer: give the row a `ui`, such as `ui: cancel`, or correct the hook."
	}
	ref.rulings[row] = ruling{held: held, actual: describeOutcome(call), detail: ref.evidence(call), fix: fix}
	ref.users, ref.defaulted = nil, false
}
