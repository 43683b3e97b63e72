package observe

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/source/toolschema"
	"github.com/piverify/piverify/internal/sys/proc"
)

// maxAction bounds one tool or command. Many wait for a login or a user, and that is no fault.
const maxAction = 15 * time.Second

// An action is a tool or a command to exercise.
type action struct {
	evidence.Claim
	call model.Call // It is empty for a command.
}

func (a action) String() string {
	if a.Kind == evidence.Commands {
		return "the command /" + a.Name
	}
	return "the tool " + a.Name
}

// An exercise is the state of running a package's tools and commands.
type exercise struct {
	*inspection
	pending []action
	// answered are the tools' calls, for the terminal to draw.
	answered []pi.Call

	mu     sync.Mutex
	events []pi.Event
}

func (i *inspection) exercise(ctx context.Context) error {
	e := &exercise{inspection: i, pending: i.actions()}
	// An action may end Pi or never return, and then the rest get another.
	for len(e.pending) > 0 {
		left := len(e.pending)
		o, err := i.runPi(ctx, evidence.ForExercise, pi.Options{Mode: pi.RPC, OnEvent: e.record, OnDialog: cancel}, e.act)
		if err != nil {
			return err
		}
		if i.lastProcess().CutShort = len(e.pending) == left; i.cutShort() {
			return nil
		}
		for _, host := range o.Process.Refused {
			i.note("While it was exercised, the package tried to reach " + host + ", which the sandbox refused.")
		}
	}
	return e.draw(ctx)
}

func cancel(pi.Dialog) pi.Answer { return pi.Answer{Cancel: true} }

// actions lists the tools before the commands, which may turn tools off.
func (i *inspection) actions() []action {
	var actions []action
	for n, tool := range i.Loaded.Tools {
		arguments, _ := json.Marshal(toolschema.Minimal(tool.Parameters)) // They came from JSON.
		call := model.Call{ID: fmt.Sprint("call_", n), Name: tool.Name, Arguments: arguments}
		actions = append(actions, action{evidence.Claim{Kind: evidence.Tools, Name: tool.Name, File: tool.File}, call})
	}
	for _, command := range i.Loaded.Of(evidence.Commands) {
		actions = append(actions, action{Claim: command})
	}
	return slices.DeleteFunc(actions, func(a action) bool {
		return slices.Contains(i.options.Skip, a.Name) || a.Kind == evidence.Commands && slices.Contains(i.options.Skip, "/"+a.Name)
	})
}

func (e *exercise) record(event pi.Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if event.Kind == pi.KindCall || event.Kind == pi.KindNotify && event.Key == "error" {
		e.events = append(e.events, event)
	}
}

func (e *exercise) takeEvents() []pi.Event {
	e.mu.Lock()
	defer e.mu.Unlock()
	events := e.events
	e.events = nil
	return events
}

// act plays the pending actions until none is left or Pi ends.
func (e *exercise) act(p *process) error {
	p.Limit(maxAction)
	e.takeEvents() // These belong to the start-up.
	for len(e.pending) > 0 {
		a := e.pending[0]
		e.pending = e.pending[1:]
		var err error
		if a.Kind == evidence.Commands {
			e.Reached.Commands = append(e.Reached.Commands, a.Name)
			err = p.Prompt("/" + a.Name)
		} else if err = p.Activate(a.Name); err == nil {
			err = p.turn(a.call)
		}
		for _, event := range e.takeEvents() {
			e.keepEvent(p, a, event)
		}
		if err != nil && !declined(err) {
			e.note(fmt.Sprintf("Exercising %s did not finish: %v.", a, err))
			return err
		}
	}
	return nil
}

func (e *exercise) keepEvent(p *process, a action, event pi.Event) {
	switch call := event.Call; {
	case event.Kind == pi.KindNotify:
		p.errors = append(p.errors, a.shown(event.Text))
	case call.ID != a.call.ID:
	case call.Outcome != pi.Ran && call.Outcome != pi.Threw:
		e.note(fmt.Sprintf("Exercising did not reach %s: its call ended as %q.", a, call.Outcome))
	default:
		e.Reached.Tools, e.answered = append(e.Reached.Tools, a.Name), append(e.answered, *call)
		result := a.shown(call.Text)
		if call.Error != nil {
			result = pi.Place(p.home, evidence.ToolCall, *call.Error)
			result.Name, result.Arguments = a.Name, string(a.call.Arguments)
		}
		p.errors = append(p.errors, result)
	}
}

// shown keeps the first line of what an action showed, which may tell of an error that it caught.
func (a action) shown(text string) evidence.Error {
	origin := evidence.ToolText
	if a.Kind == evidence.Commands {
		origin = evidence.CommandText
	}
	return evidence.Error{Origin: origin, Name: a.Name, File: a.File, Message: proc.Excerpt(evidence.FirstLine(text), 1)}
}
