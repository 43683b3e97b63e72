package inspect

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/source/toolschema"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// maxAction bounds one tool or command. Many wait for a login or a user, and that is no fault.
const maxAction = 15 * time.Second

// An action is a tool or a command to exercise.
type action struct {
	claim
	call model.Call // of a tool
}

func (a action) String() string {
	if a.kind == "commands" {
		return "the command /" + a.name
	}
	return "the tool " + a.name
}

// An exercise is the state of running a package's tools and commands.
type exercise struct {
	*run
	pending []action
	// answered are the tools' calls, for the terminal to draw.
	answered []pi.Call

	mu     sync.Mutex
	events []pi.Event
}

func (r *run) exercise(ctx context.Context) error {
	e := &exercise{run: r, pending: r.actions()}
	// An action may end Pi or never return, and then the rest get another.
	for len(e.pending) > 0 {
		left := len(e.pending)
		o, err := r.runPi(ctx, pi.Options{Mode: pi.RPC, OnEvent: e.record, OnDialog: cancel}, e.act)
		if err != nil {
			return err
		}
		if len(e.pending) == left {
			r.observe(o)
			return nil
		}
		e.keepFaults(o)
	}
	return e.draw(ctx)
}

func cancel(pi.Dialog) pi.Answer { return pi.Answer{Cancel: true} }

// actions lists the tools before the commands, which may turn tools off.
func (r *run) actions() []action {
	var tools, commands []action
	for _, extension := range r.loaded.extensions {
		for _, tool := range extension.Tools {
			arguments, _ := json.Marshal(toolschema.Minimal(tool.Parameters)) // they came from JSON
			call := model.Call{ID: fmt.Sprint("call_", len(tools)), Name: tool.Name, Arguments: arguments}
			tools = append(tools, action{claim{"tools", tool.Name, extension.Path}, call})
		}
		for _, name := range extension.Commands {
			commands = append(commands, action{claim: claim{"commands", name, extension.Path}})
		}
	}
	return slices.DeleteFunc(append(tools, commands...), func(a action) bool {
		return slices.Contains(r.options.Skip, a.name) || a.kind == "commands" && slices.Contains(r.options.Skip, "/"+a.name)
	})
}

func (e *exercise) record(event pi.Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if event.Kind == pi.KindCall || event.Kind == pi.KindError || event.Kind == pi.KindNotify && event.Key == "error" {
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
	e.takeEvents() // start-up has been judged already
	for len(e.pending) > 0 {
		a := e.pending[0]
		e.pending = e.pending[1:]
		var err error
		if a.kind == "commands" {
			e.result.CalledCommands = append(e.result.CalledCommands, a.name)
			err = p.Prompt("/" + a.name)
		} else if err = p.Activate(a.name); err == nil {
			err = p.turn(a.call)
		}
		for _, event := range e.takeEvents() {
			e.weigh(p.home, a, event)
		}
		if _, refused := refusal(err); err != nil && !refused {
			e.note(fmt.Sprintf("Exercising %s did not finish: %v.", a, err))
			return err
		}
	}
	return nil
}

// weigh keeps an event of an action if it shows a programming fault.
func (e *exercise) weigh(home *sandbox.Home, a action, event pi.Event) {
	switch call := event.Call; {
	case event.Kind == pi.KindError && e.isBug(home, *event.Error):
		e.symptoms = append(e.symptoms, e.softenForRPC(pi.HandlerError(home, *event.Error)))
	case event.Kind == pi.KindNotify:
		e.weighReport(a, event.Text)
	case event.Kind != pi.KindCall || call.ID != a.call.ID:
	case call.Outcome != pi.Ran && call.Outcome != pi.Threw:
		e.note(fmt.Sprintf("Exercising did not reach %s: its call ended as %q.", a, call.Outcome))
	default:
		e.result.CalledTools, e.answered = append(e.result.CalledTools, a.name), append(e.answered, *call)
		if call.Error == nil {
			e.weighReport(a, call.Text)
		} else if e.isBug(home, *call.Error) {
			finding := bugFinding(a.name, fmt.Sprintf("The tool %s threw when called with %s: %s", a.name, a.call.Arguments, firstLine(call.Error.Message)))
			e.symptoms = append(e.symptoms, e.softenForRPC(pi.Place(home, finding, *call.Error)))
		}
	}
}

// weighReport looks for a fault that the package caught and showed as text.
func (e *exercise) weighReport(a action, text string) {
	if line := firstLine(text); caughtBug.MatchString(line) {
		finding := bugFinding(a.name, fmt.Sprintf("When exercised, %s reported a fault in its code: %.300s", a, line))
		e.symptoms = append(e.symptoms, finding.At(e.declaration(a.claim)))
	}
}

// keepFaults keeps how an exercised Pi ended, where that is a fault whatever it was asked to do.
func (e *exercise) keepFaults(o outcome) {
	for _, f := range o.Findings {
		switch {
		case f.Rule == report.NetworkAccess:
			e.note("While it was exercised, the package tried to reach " + f.Name + ", which the sandbox refused.")
		case f.Rule == report.HandlerError:
		case f.Rule != report.Crash || o.ExitCode != 0 || strings.Contains(f.Message, "uncaught"):
			e.symptoms = append(e.symptoms, f)
		}
	}
}
