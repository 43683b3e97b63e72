package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/piverify/piverify/internal/config/yamltree"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/scenario/grammar"
)

func (d *decoder) scenarios(n *node) []scenario.Scenario {
	return d.named(listOf(n, d.scenario), func(i int) string { return fmt.Sprintf("scenario %d", i+1) })
}

// named gives a name to each scenario that has none, and refuses one that is taken.
func (d *decoder) named(scenarios []scenario.Scenario, defaultName func(index int) string) []scenario.Scenario {
	first := map[string]int{}
	for i := range scenarios {
		s := &scenarios[i]
		s.Name = cmp.Or(s.Name, d.namePrefix+defaultName(i))
		if earlier, taken := first[s.Name]; taken {
			d.nameTaken(*s, scenarios[earlier])
		} else {
			first[s.Name] = i
		}
	}
	return scenarios
}

func (d *decoder) nameTaken(s, by scenario.Scenario) {
	place := fmt.Sprint("line ", by.Line)
	if by.File != s.File {
		place += " of " + by.File
	}
	d.fail(&node{Line: s.Line}, fmt.Sprintf("the scenario on %s is also named %q", place, s.Name), "give each its own name.")
}

func (d *decoder) scenario(n *node) scenario.Scenario {
	d.object(n, "scenario")
	s := scenario.Scenario{
		Name: d.nonBlank(n.Get("name")), File: d.rel, Line: n.Line, World: d.world(n),
		Mode:      scenario.Mode(cmp.Or(d.choice(n.Get("mode"), modes...), "rpc")),
		Sealed:    d.boolean(n.Get("sealed")),
		Timeout:   d.timeout(n.Get("timeout")),
		Pi:        d.piRange(n.Get("pi")),
		Threshold: d.share(n.Get("threshold")),
		Repeat:    d.repeat(n.Get("repeat")),
		Mocks:     mapOf(d, n.Get("mocks"), d.mock),
		Side:      listOf(n.Get("side"), d.sideReply),
		Entries:   listOf(n.Get("entries"), d.entry),
	}
	d.onlyIn(grammar.Terminal, n.Get("size"), &s, "")
	s.Provider, s.ProviderURL = d.provider(n.Get("provider"))
	d.providerInArgs(&s, n)
	s.Columns, s.Rows = d.size(n.Get("size"))
	if d.boolean(n.Get("live")) {
		s.Live = &scenario.Live{}
		if s.Sealed {
			d.fail(n.Get("sealed"), "a sealed scenario cannot reach a live model", "remove `sealed`, or remove `live`.")
		}
		d.forbid(n, "has no effect when the model is live", "remove it, or remove `live`.", "provider", "side")
	}
	s.Steps = nonEmptyListOf(d, d.oneOf(n, "a scenario", "steps"), func(item *node) scenario.Step { return d.step(item, &s) })
	d.object(n.Get("expect"), "scenario expect")
	s.Expect = d.checks(n.Get("expect"), &s, "")
	return s
}

func (d *decoder) provider(n *node) (name, url string) {
	if isMap(n) {
		d.object(n, "provider")
		url, n = d.nonBlank(n.Get("url")), d.oneOf(n, "provider", "model")
	}
	name = d.nonBlank(n)
	if provider, model, _ := strings.Cut(name, "/"); n != nil && (provider == "" || model == "") {
		d.wrongValue(n, "PROVIDER/MODEL")
	}
	return name, url
}

// providerInArgs reads Pi's own way to select a model as the provider key.
func (d *decoder) providerInArgs(s *scenario.Scenario, n *node) {
	var parts []string
	for _, flag := range []string{"--provider", "--model"} {
		if i := slices.Index(s.Args, flag); i >= 0 && i+1 < len(s.Args) {
			parts = append(parts, s.Args[i+1])
			s.Args = slices.Delete(s.Args, i, i+2)
		}
	}
	if parts == nil {
		return
	}
	d.forbid(n, "and args both select a model", "keep one of the two.", "provider")
	s.Provider, _ = d.provider(&node{Kind: yamltree.Scalar, Line: n.Get("args").Line, Key: "the model in args", Text: strings.Join(parts, "/")})
}

// piRange reads the versions that a scenario is for, as one range.
func (d *decoder) piRange(n *node) string {
	return strings.Join(nonEmptyListOf(d, n, func(item *node) string {
		if _, err := semver.NewConstraint(d.nonBlank(item)); err != nil {
			d.wrongValue(item, `a version or a range, such as ">=0.85"`)
		}
		return strings.TrimSpace(item.Text)
	}), " || ")
}

func (d *decoder) repeat(n *node) scenario.Repeat {
	const maxTimes = 1000
	if !isMap(n) {
		return scenario.Repeat{Times: d.integer(n, 1, maxTimes)}
	}
	d.object(n, "repeat")
	return scenario.Repeat{Times: d.integer(d.oneOf(n, "repeat", "times"), 1, maxTimes), Pass: d.share(n.Get("pass"))}
}

func (d *decoder) size(n *node) (columns, rows int) {
	width, height := n.Get("columns"), n.Get("rows")
	if isScalar(n) {
		left, right, _ := strings.Cut(strings.ToLower(n.Text), "x")
		if right == "" {
			d.wrongValue(n, "COLUMNSxROWS, such as 80x24")
		}
		width = &node{Kind: n.Kind, Line: n.Line, Key: "the number of columns", Text: left}
		height = &node{Kind: n.Kind, Line: n.Line, Key: "the number of rows", Text: right}
	} else {
		d.object(n, "size")
	}
	return d.integer(width, 10, 1000), d.integer(height, 5, 1000)
}

func (d *decoder) step(n *node, s *scenario.Scenario) scenario.Step {
	d.object(n, "step")
	input := d.oneOf(n, "a step", grammar.Keys(actions)...)
	action := grammar.Find(actions, input.Key, "")
	step := scenario.Step{Line: n.Line, Action: scenario.Action(input.Key), UI: d.ui(n.Get("ui"))}
	switch action.Form {
	case grammar.Word:
		step.Input = d.choice(input, grammar.Words(actions, input.Key)...)
		action = grammar.Find(actions, input.Key, step.Input)
	case grammar.Texts:
		step.Keys = nonEmptyListOf(d, input, d.searchText)
	case grammar.Wait:
		step.Duration, step.Until = d.wait(input, s)
	default:
		step.Input = d.nonBlank(input)
	}
	d.onlyIn(action.Only, input, s, step.Action)
	if !action.Exits {
		d.forbid(n.Get("expect"), "concerns a bash or run step", "for a tool call, put `expect` beside its `calls`.", "exit", "error")
	}
	if s.Live != nil {
		d.forbid(n, "has no effect when the model is live", "remove it, and use `expect.calls` to check what the model did.", "model")
	}
	step.Model = d.script(n.Get("model"))
	step.Save = d.saves(n.Get("save"), "text")
	d.stepExpect(&step, n.Get("expect"), s)
	return step
}

// wait reads a time, or else the expectations to wait for.
func (d *decoder) wait(n *node, s *scenario.Scenario) (time.Duration, []scenario.Check) {
	if !isMap(n) {
		if _, ok := asDuration(n.Text, "s"); !ok {
			d.wrongValue(n, "a time such as 3s, or expectations such as {notify: done}")
		}
		return d.timeout(n), nil
	}
	d.object(n, "scenario expect")
	return 0, d.checks(n, s, scenario.Wait)
}

func (d *decoder) stepExpect(step *scenario.Step, n *node, s *scenario.Scenario) {
	if n == nil {
		return
	}
	if isScalar(n) {
		step.Expect = []scenario.Check{{Line: n.Line, Subject: scenario.Text, Matcher: d.matcher(n, matcherFields{})}}
		return
	}
	d.object(n, "step expect")
	d.atMostOne(n, "exit", "error")
	step.Exit, step.Fails = d.integer(n.Get("exit"), 0, 255), d.boolean(n.Get("error"))
	step.Expect = d.checks(n, s, step.Action)
}
