package smoke

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/scenario/grammar"
	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/sandbox"
)

// A Session plays a scenario whose steps come a few at a time, from a test. Each is judged as a playbook's is.
type Session struct{ p *Player }

// A Part is what came of some steps of a Session.
type Part struct {
	evidence.Scenario
	// Seen has what an expectation could look at in those steps, by subject.
	Seen json.RawMessage
}

// Begin sets up the world of a scenario. The caller must close the Session.
func Begin(ctx context.Context, install *sandbox.Install, s scenario.Scenario, options Options) (*Session, error) {
	options.ForTest = true
	p, err := newPlayer(ctx, install, s, options)
	if err != nil {
		p.release()
		return nil, err
	}
	return &Session{p}, nil
}

// Home returns the folders of the world.
func (s *Session) Home() *sandbox.Home { return s.p.home }

// Play plays steps until one halts the scenario. A step with no action only starts Pi.
func (s *Session) Play(ctx context.Context, steps []scenario.Step) (part Part, err error) {
	p, from := s.p, 0
	p.locked(func() {
		// A wait looks back to the last other step, and nothing looks further.
		p.log, p.since, p.acted, p.consoleShown = slices.Clone(p.log[p.acted:]), p.since-p.acted, 0, max(0, p.consoleShown-p.acted)
		p.unforeseen, p.logged, p.halted, from = p.number, 0, false, p.since
	})
	for i, stop := 0, false; i < len(steps) && !stop && err == nil; i++ {
		stop, err = p.play(ctx, steps[i:])
	}
	p.locked(func() {
		if len(steps) > 0 && steps[0].Until != nil {
			from = 0
		}
		part = s.take(p.log[from:])
	})
	return part, err
}

// Close ends Pi, removes the world, and returns what came of the shutdown.
func (s *Session) Close() (part Part, err error) {
	p := s.p
	defer p.release()
	_, err = p.stopPi()
	p.locked(func() { part = s.take(p.log[p.since:]) })
	return part, err
}

func (s *Session) take(log []observation) Part {
	p, seen := s.p, map[string]any{}
	for _, subject := range subjects {
		items := func(name string) []match.Item {
			// A blocked call is only listed for a check that asks about it.
			asksForAll := match.Matcher{Fields: []match.Field{{Path: "blocked"}, {Path: "cleared"}}}
			return p.items(log, scenario.Check{Subject: scenario.Subject(subject.Key), Name: name, Matcher: asksForAll})
		}
		values := func(name string) []json.RawMessage {
			return append([]json.RawMessage{}, slicex.Map(items(name), plainValue)...)
		}
		switch {
		case subject.Form == grammar.Paths: // The test can read the files itself.
		case subject.Form == grammar.Stubs:
			byName := map[string]any{}
			for _, name := range p.stubNames(scenario.Subject(subject.Key)) {
				byName[name] = values(name)
			}
			seen[subject.Key] = byName
		case subject.Form == grammar.Matcher && subject.Fields == nil:
			seen[subject.Key] = strings.Join(slicex.Map(items(""), func(it match.Item) string { return it.Texts[0] }), "\n")
		default:
			seen[subject.Key] = values("")
		}
	}
	part := Part{Scenario: p.result, Seen: json.RawMessage(p.home.Mask(jsonx.String(seen)))}
	p.result.Traces, p.result.Misses, p.result.Ineffective, p.missesSeen = nil, nil, nil, 0
	return part
}

func (p *Player) stubNames(subject scenario.Subject) []string {
	if subject == scenario.Bin {
		return slices.Collect(maps.Keys(p.scenario.Bin))
	}
	return slices.Collect(maps.Keys(p.scenario.HTTP))
}

// plainValue returns an item's fields, or else its text.
func plainValue(it match.Item) json.RawMessage {
	return json.RawMessage(cmp.Or(it.Value.Raw, jsonx.String(it.Texts[0])))
}
