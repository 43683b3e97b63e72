package smoke

import (
	"context"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/sandbox"
)

// An Answerer answers a dialog as it opens.
type Answerer = func(evidence.Dialog) scenario.Answer

// Open sets up the world of a scenario, for a caller that chooses each step by what came of the last.
// The scenario's own steps are not played. The caller must close the Player.
func Open(ctx context.Context, install *sandbox.Install, world scenario.Scenario, options Options) (*Player, error) {
	p, err := newPlayer(ctx, install, world, options)
	if err != nil {
		p.release()
		return nil, err
	}
	p.oneByOne = true
	return p, nil
}

// Play plays a step, and returns the traces since the last. A step with no action only starts Pi.
// The answerer may be nil. An error means that no verdict is possible.
func (p *Player) Play(ctx context.Context, step scenario.Step, answerer Answerer) (evidence.Traces, error) {
	p.locked(func() { p.answerer, p.log, p.logged, p.since, p.consoleShown = answerer, nil, 0, 0, 0 })
	_, err := p.play(ctx, []scenario.Step{step})
	return p.takeTraces(), err
}

func (p *Player) takeTraces() (traces evidence.Traces) {
	p.locked(func() { traces, p.result.Traces, p.result.Misses, p.missesSeen = p.result.Traces, nil, nil, 0 })
	return traces
}

// Close ends Pi, removes the world, and returns the traces since the last step.
func (p *Player) Close() (evidence.Traces, error) {
	defer p.release()
	_, err := p.stopPi()
	return p.takeTraces(), err
}

// Kept returns the shell command that opens Pi in the world, once that is closed, if the sandbox is being kept.
func (p *Player) Kept() string { return p.result.Open }

// State returns how Pi was at the end of the last step.
func (p *Player) State() (state evidence.State) {
	for _, request := range p.model.Unanswered() {
		state.Requests = append(state.Requests, evidence.Request{Body: request.Raw})
	}
	p.locked(func() {
		given := p.states[evidence.KindContext]
		state.OtherModel, state.Context, state.UnknownAPI = p.look.OtherModel, string(given.Data), given.Key
		state.TakesImages = strings.Contains(given.Text, "image")
		state.Active = slicex.Map(gjson.ParseBytes(p.states[evidence.KindActive].Data).Array(), gjson.Result.String)
		for _, seen := range p.log {
			if r := seen.request; r != nil {
				tools := slicex.Map(r.Tools, func(t model.Tool) evidence.Tool { return evidence.Tool{Name: t.Name, Parameters: t.Parameters} })
				state.Requests = append(state.Requests, evidence.Request{Main: r.Main, Answered: true, Body: r.Raw, Tools: tools})
			}
		}
	})
	return state
}

// Loaded returns what Pi has loaded of the package, and then of each companion. For a Pi that has
// ended, that is what it had when it exited. It is empty if Pi cannot say, which the next trace explains.
func (p *Player) Loaded() (loaded []*evidence.Loaded) {
	snapshot := p.lastSnapshot
	if p.session != nil {
		snapshot, _ = p.session.Snapshot()
	}
	if snapshot == nil {
		return nil
	}
	loaded = slicex.Map(p.home.Packages, snapshot.Loaded)
	if providers := loaded[0].Names(evidence.Providers); len(providers) > 0 && p.session != nil {
		loaded[0].Models, _ = p.session.Models(providers)
	}
	return loaded
}

// Arguments asks a command what may follow a prefix. If Pi cannot say, the next trace explains why.
func (p *Player) Arguments(command, prefix string) (arguments evidence.CommandArguments) {
	if p.session != nil {
		arguments, _ = p.session.ArgumentsOf(command, prefix)
	}
	return arguments
}

// Reached returns what V8 says has run of the package in the Pi that is running.
func (p *Player) Reached() []evidence.Account {
	if p.session == nil {
		return nil
	}
	return p.session.Reached()
}

// Home returns the folders of the world, which last until it is closed.
func (p *Player) Home() *sandbox.Home { return p.home }
