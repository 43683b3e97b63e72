package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/piverify/piverify/internal/scenario/grammar"
	"github.com/piverify/piverify/internal/sys/yamltree"
	"github.com/piverify/piverify/internal/yamlread"
)

type node = yamltree.Node

// A Reader reads the scenarios and guards of one file. Their mistakes join those of its Decoder.
type Reader struct {
	yamlread.Decoder
	// NamePrefix keeps the default names of an included file's scenarios apart from all others.
	NamePrefix string
	// Shared is the world that the scenarios start from. SharedUnknown says that a monorepo's root may yet add to it.
	Shared        *Shared
	SharedUnknown bool
	// Compute, if set, calls a test's function by its id, and returns its result as JSON.
	Compute           func(id string, received []byte) ([]byte, error)
	actions, subjects []grammar.Term
}

// NewReader returns a Reader that knows these actions and subjects, which are those of the executor's table.
func NewReader(file yamlread.Decoder, actions, subjects []grammar.Term) *Reader {
	file.Keys = KnownKeys(actions, subjects)
	return &Reader{Decoder: file, actions: actions, subjects: subjects}
}

// Scenarios reads the value of a `scenarios` key.
func (d *Reader) Scenarios(n *node) []Scenario {
	return d.named(yamlread.ListOf(n, d.scenario), func(i int) string { return fmt.Sprintf("scenario %d", i+1) })
}

// named gives a name to each scenario that has none, and refuses one that is taken.
func (d *Reader) named(scenarios []Scenario, defaultName func(index int) string) []Scenario {
	first := map[string]int{}
	for i := range scenarios {
		s := &scenarios[i]
		s.Name = cmp.Or(s.Name, d.NamePrefix+defaultName(i))
		if earlier, taken := first[s.Name]; taken {
			d.NameTaken(*s, scenarios[earlier])
		} else {
			first[s.Name] = i
		}
	}
	return scenarios
}

// NameTaken refuses s, whose name an earlier scenario has.
func (d *Reader) NameTaken(s, by Scenario) {
	place := fmt.Sprint("line ", by.Line)
	if by.File != s.File {
		place += " of " + by.File
	}
	d.Fail(&node{Line: s.Line}, fmt.Sprintf("the scenario on %s is also named %q", place, s.Name), "give each its own name.")
}

func (d *Reader) scenario(n *node) Scenario {
	d.Object(n, "scenario")
	s := d.setting(n)
	s.Steps = d.Steps(d.OneOf(n, "a scenario", "steps"), s)
	d.Object(n.Get("expect"), "scenario expect")
	s.Expect = d.checks(n.Get("expect"), &s, "")
	return s
}

// Session reads a scenario whose steps come later, from a test.
func (d *Reader) Session(n *node) Scenario {
	d.Keys["the options"] = SessionKeys
	d.Object(n, "the options")
	return d.setting(n)
}

// Steps reads steps for a scenario.
func (d *Reader) Steps(n *node, s Scenario) []Step {
	return yamlread.NonEmptyListOf(&d.Decoder, n, func(item *node) Step { return d.step(item, &s) })
}

// setting reads all of a scenario but its steps and expectations.
func (d *Reader) setting(n *node) Scenario {
	s := Scenario{
		Name: d.NonBlank(n.Get("name")), File: d.Rel, Line: n.Line, World: d.world(n), Shared: d.Shared,
		Mode:      Mode(cmp.Or(d.Choice(n.Get("mode"), modes...), "rpc")),
		Sealed:    d.Boolean(n.Get("sealed")),
		Timeout:   d.Timeout(n.Get("timeout")),
		Pi:        d.piRange(n.Get("pi")),
		Threshold: d.Share(n.Get("threshold")),
		Repeat:    d.repeat(n.Get("repeat")),
		Mocks:     yamlread.MapOf(&d.Decoder, n.Get("mocks"), d.mock),
		Side:      yamlread.ListOf(n.Get("side"), d.sideReply),
		Entries:   yamlread.ListOf(n.Get("entries"), d.entry),
	}
	d.onlyIn(grammar.Terminal, n.Get("size"), &s, "")
	s.Provider, s.ProviderURL = d.provider(n.Get("provider"))
	d.providerInArgs(&s, n)
	s.Columns, s.Rows = d.size(n.Get("size"))
	if d.Boolean(n.Get("live")) {
		s.Live = &Live{}
		if s.Sealed {
			d.Fail(n.Get("sealed"), "a sealed scenario cannot reach a live model", "remove `sealed`, or remove `live`.")
		}
		d.Forbid(n, "has no effect when the model is live", "remove it, or remove `live`.", "provider", "side")
	}
	return s
}

func (d *Reader) provider(n *node) (name, url string) {
	if n.IsMap() {
		d.Object(n, "provider")
		url, n = d.NonBlank(n.Get("url")), d.OneOf(n, "provider", "model")
	}
	name = d.NonBlank(n)
	if provider, model, _ := strings.Cut(name, "/"); n != nil && (provider == "" || model == "") {
		d.WrongValue(n, "PROVIDER/MODEL")
	}
	return name, url
}

// providerInArgs reads Pi's own way to select a model as the provider key.
func (d *Reader) providerInArgs(s *Scenario, n *node) {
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
	d.Forbid(n, "and args both select a model", "keep one of the two.", "provider")
	s.Provider, _ = d.provider(&node{Kind: yamltree.Scalar, Line: n.Get("args").Line, Key: "the model in args", Text: strings.Join(parts, "/")})
}

// piRange reads the versions that a scenario is for, as one range.
func (d *Reader) piRange(n *node) string {
	return strings.Join(yamlread.NonEmptyListOf(&d.Decoder, n, func(item *node) string {
		if _, err := semver.NewConstraint(d.NonBlank(item)); err != nil {
			d.WrongValue(item, `a version or a range, such as ">=0.85"`)
		}
		return strings.TrimSpace(item.Text)
	}), " || ")
}

func (d *Reader) repeat(n *node) Repeat {
	const maxTimes = 1000
	if !n.IsMap() {
		return Repeat{Times: d.Integer(n, 1, maxTimes)}
	}
	d.Object(n, "repeat")
	return Repeat{Times: d.Integer(d.OneOf(n, "repeat", "times"), 1, maxTimes), Pass: d.Share(n.Get("pass"))}
}

func (d *Reader) size(n *node) (columns, rows int) {
	width, height := n.Get("columns"), n.Get("rows")
	if n.IsScalar() {
		left, right, _ := strings.Cut(strings.ToLower(n.Text), "x")
		if right == "" {
			d.WrongValue(n, "COLUMNSxROWS, such as 80x24")
		}
		width = &node{Kind: n.Kind, Line: n.Line, Key: "the number of columns", Text: left}
		height = &node{Kind: n.Kind, Line: n.Line, Key: "the number of rows", Text: right}
	} else {
		d.Object(n, "size")
	}
	return d.Integer(width, 10, 1000), d.Integer(height, 5, 1000)
}

func (d *Reader) step(n *node, s *Scenario) Step {
	d.Object(n, "step")
	input := d.OneOf(n, "a step", grammar.Keys(d.actions)...)
	action := grammar.Find(d.actions, input.Key, "")
	step := Step{Line: n.Line, Action: Action(input.Key), UI: d.ui(n.Get("ui"))}
	switch action.Form {
	case grammar.Word:
		step.Input = d.Choice(input, grammar.Words(d.actions, input.Key)...)
		action = grammar.Find(d.actions, input.Key, step.Input)
	case grammar.Texts:
		step.Keys = yamlread.NonEmptyListOf(&d.Decoder, input, d.searchText)
	case grammar.Wait:
		step.Duration, step.Until = d.wait(input, s)
	default:
		step.Input = d.NonBlank(input)
	}
	d.onlyIn(action.Only, input, s, step.Action)
	if step.Action == CallTool {
		d.callStep(&step, n, s)
		return step
	}
	d.Forbid(n, "goes with call", "for a call that the model makes, put it beside that reply's `calls`.", "with")
	if !action.Exits {
		d.Forbid(n.Get("expect"), "concerns a bash or run step", "for a tool call, put `expect` beside its `calls`.", "exit", "error")
	}
	if s.Live != nil {
		d.Forbid(n, "has no effect when the model is live", "remove it, and use `expect.calls` to check what the model did.", "model")
	}
	step.Model = d.script(n.Get("model"))
	step.Save = d.saves(n.Get("save"), "text")
	d.stepExpect(&step, n.Get("expect"), s)
	return step
}

func (d *Reader) callStep(step *Step, n *node, s *Scenario) {
	d.Forbid(n, "has no effect on a call step, which needs no script", "remove it, or write the step with `when`.", "model")
	if s.Live != nil {
		d.Forbid(n, "needs the scripted model", "remove `live`, or ask for the tool with `when`.", "call")
	}
	step.With, step.Save = d.arguments(n.Get("with")), d.saves(n.Get("save"), "text", "details")
	expect := n.Get("expect")
	if !expect.IsMap() {
		d.stepExpect(step, expect, s)
		return
	}
	d.Object(expect, "step expect")
	d.Forbid(expect, "concerns a bash or run step", "for a call that fails, write `error: true`.", "exit")
	step.Expect, step.Outcome = d.checks(expect, s, CallTool), d.outcome(expect.Get("error"))
	asksHowItEnded := func(c Check) bool {
		return c.Subject == Calls && (c.Matcher.Names("error") || c.Matcher.Names("blocked"))
	}
	switch blocked, _ := yamlread.AsBool(expect.Get("calls").Get("blocked")); {
	case blocked:
		step.Outcome = Blocked // If the hooks let it through, it is still not run.
	case expect.Get("error") == nil && slices.ContainsFunc(step.Expect, asksHowItEnded):
		step.Outcome = Checked
	}
}

// wait reads a time, or else the expectations to wait for.
func (d *Reader) wait(n *node, s *Scenario) (time.Duration, []Check) {
	if !n.IsMap() {
		if _, ok := yamlread.AsDuration(n.Text, "s"); !ok {
			d.WrongValue(n, "a time such as 3s, or expectations such as {notify: done}")
		}
		return d.Timeout(n), nil
	}
	d.Object(n, "scenario expect")
	return 0, d.checks(n, s, Wait)
}

func (d *Reader) stepExpect(step *Step, n *node, s *Scenario) {
	if n == nil {
		return
	}
	if n.IsScalar() {
		step.Expect = []Check{{Line: n.Line, Subject: Text, Matcher: d.matcher(n, matcherFields{})}}
		return
	}
	d.Object(n, "step expect")
	d.AtMostOne(n, "exit", "error")
	step.Exit, step.Fails = d.Integer(n.Get("exit"), 0, 255), d.Boolean(n.Get("error"))
	step.Expect = d.checks(n, s, step.Action)
}
