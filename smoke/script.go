package smoke

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/slicex"
)

var defaultReply = model.Reply{Text: "OK."}

// A script is the replies of a step, and how far the model has come.
type script struct {
	replies []scenario.Reply
	// due counts the replies of the steps so far. The others are those of the waits that follow.
	played, due int
	// ranOut says that the model was asked again after its last reply.
	ranOut bool
	// waiting holds the calls that have been made and have not ended, in order.
	waiting []madeCall
}

type madeCall struct {
	id string
	scenario.Call
}

// waitingFor returns the index of a call that has not ended, or -1.
func (s script) waitingFor(id string) int {
	return slices.IndexFunc(s.waiting, func(call madeCall) bool { return call.id == id })
}

// loadScript adds the replies of the first of the steps, and those of the waits after it:
// the turn that a wait is for may start before this step is over.
func (p *Player) loadScript(steps []scenario.Step, loaded bool) {
	own, later := steps[0].Model, slices.Concat(slicex.Map(leadingWaits(steps[1:]), func(step scenario.Step) []scenario.Reply { return step.Model })...)
	if step := steps[0]; step.Action == scenario.CallTool {
		call := scenario.Call{Line: step.Line, Tool: step.Input, With: step.With, Outcome: step.Outcome, Save: step.Save}
		own = []scenario.Reply{{Line: step.Line, Calls: []scenario.Call{call}}}
		if later != nil {
			own = append(own, scenario.Reply{Line: step.Line, Says: defaultReply.Text})
		}
	}
	if own == nil && later != nil && steps[0].Action == scenario.When && !slashCommand.MatchString(steps[0].Input) {
		own = []scenario.Reply{{Line: steps[0].Line, Says: defaultReply.Text}}
	}
	if !loaded {
		p.script.replies = slices.Concat(p.script.replies, own, later)
	}
	p.script.due += len(own)
}

func leadingWaits(steps []scenario.Step) []scenario.Step {
	if i := slices.IndexFunc(steps, func(step scenario.Step) bool { return step.Action != scenario.Wait }); i >= 0 {
		return steps[:i]
	}
	return steps
}

// reply plays the next reply of the script.
func (p *Player) reply(request model.Request) model.Reply {
	script := &p.script
	switch {
	case p.options.user != nil:
		return p.improvise()
	case len(script.replies) == 0 || p.halted:
		return defaultReply
	case script.played == len(script.replies):
		script.ranOut = p.step.Action != scenario.CallTool
		return defaultReply
	}
	next := script.replies[script.played]
	script.played++
	if function := next; function.From != nil {
		// A function at the end is asked again for as long as it makes calls.
		if next = p.computeReply(function, request); len(next.Calls) > 0 && script.played == len(script.replies) && !next.Calls[0].Abort {
			script.replies = append(script.replies, function)
		}
	}
	reply := p.render(next)
	for i, call := range reply.Calls {
		script.waiting = append(script.waiting, madeCall{call.ID, next.Calls[i]})
	}
	if next.Status != 0 || next.Stream == scenario.Cut {
		p.scriptedErrors++
	}
	if p.scenario.Provider != "" {
		p.note(evidence.Event{Kind: evidence.KindStream, Role: p.scenario.Provider, Key: string(next.Stream), Text: reply.Text})
	}
	return reply
}

// computeReply returns a reply itself, unless it is a function's.
func (p *Player) computeReply(reply scenario.Reply, request model.Request) scenario.Reply {
	if reply.From == nil {
		return reply
	}
	values := func(items []match.Item) []json.RawMessage { return slicex.Map(items, plainValue) }
	asked := map[string]any{"model": request.Model, "system": request.System, "messages": values(messageItems(request)), "tools": values(toolItems(request))}
	computed, ok := compute(p, reply.From, match.RecordItem(asked, ""))
	if !ok {
		return scenario.Reply{Says: defaultReply.Text}
	}
	return computed
}

func (p *Player) render(reply scenario.Reply) model.Reply {
	if reply.Status != 0 {
		return model.Reply{Status: reply.Status, Text: p.vars.text(reply.Error)}
	}
	return model.Reply{
		Thinking: p.vars.text(reply.Thinks), Text: p.vars.text(reply.Says),
		Calls: slicex.Map(reply.Calls, func(call scenario.Call) model.Call { return p.modelCall(call.Line, call.Tool, call.With) }),
		Whole: reply.Stream == scenario.Whole, Cut: reply.Stream == scenario.Cut, Stall: reply.Stream == scenario.Stalled,
	}
}

func (p *Player) modelCall(line int, tool string, with map[string]any) model.Call {
	p.vetArguments(line, tool, with)
	return model.Call{ID: p.nextCallID(), Name: p.vars.text(tool), Arguments: json.RawMessage(jsonx.String(p.vars.object(with)))}
}

func (p *Player) nextCallID() string {
	p.callsMade++
	return fmt.Sprint("call_", p.callsMade)
}

// sideReply answers a request that is not the main agent's. The request itself
// tells how far its conversation has come, so several can run at once.
func (p *Player) sideReply(request model.Request) model.Reply {
	meets := p.meets(modelRequestItem(request), nil)
	i := slices.IndexFunc(p.scenario.Side, func(side scenario.SideReply) bool { return side.If != nil && meets(side.Line, *side.If) })
	if i < 0 {
		i = slices.IndexFunc(p.scenario.Side, func(side scenario.SideReply) bool { return side.If == nil })
	}
	if i < 0 {
		return defaultReply
	}
	replies, turn := p.scenario.Side[i].Model, 0
	for _, message := range request.Messages {
		turn += countTrue(message.Role == "assistant")
	}
	if last := len(replies) - 1; turn > last && len(replies[last].Calls) > 0 {
		return defaultReply // repeating a call would never end
	}
	return p.render(p.computeReply(replies[min(turn, len(replies)-1)], request))
}

// judgeScript fails a script that ran out or was left over, and starts an empty one.
func (p *Player) judgeScript() {
	ended := p.script
	if p.script = (script{}); p.halted || len(p.scenario.Guards) > 0 {
		return
	}
	for _, call := range ended.waiting {
		p.fault(call.Line, fmt.Sprintf("the call of %s never ended", call.Tool), "look for a hook that aborts the turn.", "")
	}
	switch {
	case ended.ranOut:
		p.fault(ended.replies[ended.played-1].Line, "the script ran out: Pi asked the model again after its last reply",
			"add a reply, such as `says: Done.`: after a call the model is asked again.", ended.progress())
	case ended.played < len(ended.replies):
		p.fault(ended.replies[ended.played].Line,
			fmt.Sprintf("the script was left unused: the step ended after %d of its %d replies", ended.played, len(ended.replies)),
			"remove what is not played. A turn ends at a reply with no call, and a command may start none.", ended.progress())
	}
}

// progress lists the replies, with the point that was reached.
func (s script) progress() string {
	var lines []string
	for i, reply := range s.replies {
		state := "played"
		if i >= s.played {
			state = "unused"
		}
		lines = append(lines, fmt.Sprintf("%s  line %d: %s", state, reply.Line, summary(reply)))
	}
	if s.ranOut {
		lines = append(lines, "(asked again here)")
	}
	return strings.Join(lines, "\n")
}

func summary(r scenario.Reply) string {
	switch {
	case r.Status != 0:
		return fmt.Sprintf("error %d", r.Status)
	case len(r.Calls) > 0:
		return "calls " + strings.Join(slicex.Map(r.Calls, func(call scenario.Call) string { return call.Tool }), ", ")
	}
	return match.Clip(fmt.Sprintf("says %q", r.Says))
}
