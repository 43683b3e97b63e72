package smoke

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/sys/jsonx"
)

var defaultReply = model.Reply{Text: "OK."}

// A script is the replies of a step, and how far the model has come.
type script struct {
	replies []Reply
	// due counts the replies of the steps so far. The others are those of the waits that follow.
	played, due int
	// ranOut says that the model was asked again after its last reply.
	ranOut bool
	// waiting holds the calls that have been made and have not ended, by id.
	waiting map[string]Call
}

// loadScript adds the replies of the first of the steps, and those of the waits after it:
// the turn that a wait is for may start before this step is over.
func (p *stepRunner) loadScript(steps []Step, loaded bool) {
	own, later := steps[0].Model, slices.Concat(mapped(leadingWaits(steps[1:]), func(step Step) []Reply { return step.Model })...)
	if own == nil && later != nil && steps[0].Action == When && !slashCommand.MatchString(steps[0].Input) {
		own = []Reply{{Line: steps[0].Line, Says: defaultReply.Text}}
	}
	if !loaded {
		p.script.replies = slices.Concat(p.script.replies, own, later)
	}
	p.script.due += len(own)
}

func leadingWaits(steps []Step) []Step {
	if i := slices.IndexFunc(steps, func(step Step) bool { return step.Action != Wait }); i >= 0 {
		return steps[:i]
	}
	return steps
}

// reply plays the next reply of the script.
func (p *stepRunner) reply() model.Reply {
	script := &p.script
	switch {
	case len(script.replies) == 0 || p.halted:
		return defaultReply
	case script.played == len(script.replies):
		script.ranOut = true
		return defaultReply
	}
	next := script.replies[script.played]
	script.played++
	reply := p.render(next)
	for i, call := range reply.Calls {
		script.waiting[call.ID] = next.Calls[i]
	}
	if next.Status != 0 {
		p.scriptedErrors++
	}
	return reply
}

func (s *scenarioEnv) render(reply Reply) model.Reply {
	if reply.Status != 0 {
		return model.Reply{Status: reply.Status, Text: s.vars.text(reply.Error)}
	}
	return model.Reply{Text: s.vars.text(reply.Says), Calls: mapped(reply.Calls, func(call Call) model.Call {
		return s.modelCall(call.Line, call.Tool, call.With)
	})}
}

func (s *scenarioEnv) modelCall(line int, tool string, with map[string]any) model.Call {
	s.vetArguments(line, tool, with)
	s.callsMade++
	return model.Call{ID: fmt.Sprint("call_", s.callsMade), Name: s.vars.text(tool), Arguments: json.RawMessage(jsonx.String(s.vars.object(with)))}
}

// sideReply answers a request that is not the main agent's. The request itself
// tells how far its conversation has come, so several can run at once.
func (s *scenarioEnv) sideReply(request model.Request) model.Reply {
	meets := s.meets(modelRequestItem(request), nil)
	i := slices.IndexFunc(s.scenario.Side, func(side SideReply) bool { return side.If != nil && meets(side.Line, *side.If) })
	if i < 0 {
		i = slices.IndexFunc(s.scenario.Side, func(side SideReply) bool { return side.If == nil })
	}
	if i < 0 {
		return defaultReply
	}
	replies, turn := s.scenario.Side[i].Model, 0
	for _, message := range request.Messages {
		turn += countTrue(message.Role == "assistant")
	}
	if last := len(replies) - 1; turn > last && len(replies[last].Calls) > 0 {
		return defaultReply // repeating a call would never end
	}
	return s.render(replies[min(turn, len(replies)-1)])
}

// judgeScript fails a script that ran out or was left over, and starts an empty one.
func (p *stepRunner) judgeScript() {
	script := p.script
	p.script = newScript()
	if p.halted {
		return
	}
	for _, call := range script.waiting {
		p.fault(call.Line, fmt.Sprintf("the call of %s never ended", call.Tool), "look for a hook that aborts the turn.", "")
	}
	switch {
	case script.ranOut:
		p.fault(script.replies[script.played-1].Line, "the script ran out: Pi asked the model again after its last reply",
			"add a reply, such as `says: Done.`: after a call the model is asked again.", script.progress())
	case script.played < len(script.replies):
		p.fault(script.replies[script.played].Line,
			fmt.Sprintf("the script was left unused: the step ended after %d of its %d replies", script.played, len(script.replies)),
			"remove what is not played. A turn ends at a reply with no call, and a command may start none.", script.progress())
	}
}

func newScript() script {
	return script{waiting: map[string]Call{}}
}

// progress lists the replies, with the point that was reached.
func (s script) progress() string {
	var lines []string
	for i, reply := range s.replies {
		state := "played"
		if i >= s.played {
			state = "unused"
		}
		lines = append(lines, fmt.Sprintf("%s  line %d: %s", state, reply.Line, reply.summary()))
	}
	if s.ranOut {
		lines = append(lines, "(asked again here)")
	}
	return strings.Join(lines, "\n")
}

func (r Reply) summary() string {
	switch {
	case r.Status != 0:
		return fmt.Sprintf("error %d", r.Status)
	case len(r.Calls) > 0:
		return "calls " + strings.Join(mapped(r.Calls, func(call Call) string { return call.Tool }), ", ")
	}
	return clip(fmt.Sprintf("says %q", r.Says))
}
