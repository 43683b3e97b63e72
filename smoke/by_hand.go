package smoke

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/record"
	"github.com/piverify/piverify/sandbox"
)

// ByHand lets a person use Pi in a scenario's world, in place of its steps, until Pi ends. The session is
// returned with an error too. Like [Observe], it is for piverify itself.
func ByHand(ctx context.Context, install *sandbox.Install, scenario Scenario, options Options, user *pi.User) (evidence.Scenario, record.Session, error) {
	scenario.Mode, scenario.Steps, scenario.Guards, scenario.Expect = TUI, nil, nil, nil
	if scenario.Live != nil {
		scenario.Live = &Live{Env: scenario.Live.Env, Hosts: scenario.Live.Hosts, URL: scenario.Live.URL, Turns: math.MaxInt32}
	}
	var session *pi.Session
	r := &scenarioRun{
		install: install, scenario: scenario, options: options, tools: map[string]bool{}, commands: map[string]bool{},
		result: evidence.Scenario{Name: scenario.Name, File: scenario.File, Line: scenario.Line},
		startSession: func(ctx context.Context, options pi.Options) (_ piSession, err error) {
			options.User = user
			session, err = pi.Start(ctx, options)
			return session, err
		},
	}
	d := &handDriver{mocks: &stepRunner{unmatched: map[string]bool{}, usedMocks: map[string]bool{}}}
	env, err := r.newEnv(ctx, d)
	if errors.Is(err, errSetupFailed) {
		r.result.CutShort, err = true, nil
	}
	if env == nil {
		return r.result, record.Session{}, err
	}
	defer env.close()
	d.mocks.scenarioEnv, env.piSetup.Entries = env, env.entries(scenario.Entries)
	for _, tool := range slices.Sorted(maps.Keys(scenario.Mocks)) {
		env.activate(tool)
	}
	if err = env.start(ctx, launch{mode: TUI}); err == nil {
		session.AwaitUser()
		_, err = env.stop()
	}
	home := env.home
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.result, record.Session{
		Events: d.events, Mask: home.Mask, DefaultReply: handReply,
		Folders: map[string]string{home.Package: "package", home.PackageLink: "package", home.Project: "project", home.Dir: "home"},
	}, err
}

const handReply = `OK. To have me call a tool, type: call NAME {"key": "value"}`

var callLine = regexp.MustCompile(`(?s)^\s*call\s+([\w.:-]+)\s*([{\[].*)?$`)

// A handDriver leaves the dialogs to the person, and has the model do what the last prompt says.
type handDriver struct {
	// mocks answers for the scenario's mocked tools.
	mocks  *stepRunner
	events []pi.Event
	// prompt has yet to be answered, and called says that the last reply was a call.
	prompt string
	called bool
}

func (d *handDriver) observe(event pi.Event) {
	if d.events = append(d.events, event); event.Kind == pi.KindMessage && event.Role == "user" {
		d.prompt, d.called = event.Text, false
	}
}

func (d *handDriver) reply() model.Reply {
	asked, called := callLine.FindStringSubmatch(d.prompt), d.called
	d.prompt, d.called = "", false
	switch {
	case called:
		return model.Reply{Text: "Done."}
	case asked == nil:
		return model.Reply{Text: handReply}
	}
	arguments := json.RawMessage(cmp.Or(strings.TrimSpace(asked[2]), "{}"))
	if err := json.Unmarshal(arguments, new(map[string]any)); err != nil {
		return model.Reply{Text: fmt.Sprintf(`The arguments are not a JSON object (%v). Write them as in: call %s {"key": "value"}`, err, asked[1])}
	}
	d.called = true
	d.mocks.callsMade++
	return model.Reply{Calls: []model.Call{{ID: fmt.Sprint("call_", d.mocks.callsMade), Name: asked[1], Arguments: arguments}}}
}

func (d *handDriver) decide(call pi.Call) pi.Directive { return d.mocks.mock(call) }

func (d *handDriver) answer(pi.Dialog) pi.Answer { return pi.Answer{Show: true} }
