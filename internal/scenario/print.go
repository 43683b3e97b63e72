package scenario

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/internal/sys/yamltext"
)

// Print returns the lines of a scenario as an item of a config's `scenarios`. Reading them gives the scenario again.
// It does not print a table of guards.
func (s Scenario) Print() []string {
	var head fields
	head.text("name", s.Name)
	head.text("pi", s.Pi)
	head.flag("sealed", s.Sealed)
	head.addIf(s.Mode != "" && s.Mode != RPC, "mode", string(s.Mode))
	if s.Columns > 0 && s.Rows > 0 {
		head.add("size", fmt.Sprintf("%dx%d", s.Columns, s.Rows))
	} else {
		var size fields
		size.number("columns", s.Columns)
		size.number("rows", s.Rows)
		head.object("size", size)
	}
	head.duration("timeout", s.Timeout)
	head.flag("live", s.Live != nil)
	head.addIf(s.Threshold > 0, "threshold", fmt.Sprint(s.Threshold))
	if s.Repeat.Times > 0 {
		repeat := fields{"times: " + strconv.Itoa(s.Repeat.Times)}
		repeat.addIf(s.Repeat.Pass > 0, "pass", fmt.Sprint(s.Repeat.Pass))
		head.object("repeat", repeat)
	}
	var provider fields
	provider.text("model", s.Provider)
	provider.text("url", s.ProviderURL)
	head.object("provider", provider)
	head = append(append(head, s.fields()...), s.standIns()...)
	head = append(head, "steps:")
	for _, step := range s.Steps {
		head = append(head, indented(item(step.lines()))...)
	}
	head.object("expect", checkFields(s.Expect))
	return item(head)
}

// lines gives each reply of a script a line of its own.
func (s Step) lines() (lines fields) {
	switch {
	case s.Action == Keys:
		lines.add("keys", yamltext.List(s.Keys, yamltext.Scalar))
	case s.Until != nil:
		lines.object("wait", checkFields(s.Until))
	default:
		lines.text(string(s.Action), s.Text())
	}
	lines.addIf(len(s.With) > 0, "with", yamltext.Value(s.With))
	lines.object("ui", s.UI.fields())
	if len(s.Model) > 0 {
		lines = append(lines, "model:")
		lines = append(lines, indented(slicex.Map(s.Model, func(r Reply) string { return "- " + r.flow() }))...)
	}
	var expect fields
	expect.number("exit", s.Exit)
	expect.flag("error", s.Fails || s.Outcome == Fails)
	expect.addIf(slices.Contains([]Outcome{Thrown, Invalid, Unknown}, s.Outcome), "error", string(s.Outcome))
	lines.object("expect", append(expect, checkFields(s.Expect)...))
	lines.object("save", saveFields(s.Save))
	return lines
}

func (r Reply) flow() string {
	var f fields
	if r.Status != 0 {
		f.object("error", fields{"status: " + strconv.Itoa(r.Status), "message: " + yamltext.Scalar(r.Error)})
		return f.flow()
	}
	f.addIf(r.Says != "" || len(r.Calls) == 0, "says", yamltext.Scalar(r.Says))
	f.text("thinks", r.Thinks)
	f.text("stream", string(r.Stream))
	switch len(r.Calls) {
	case 0:
		if len(f) == 1 {
			return f[0]
		}
	case 1:
		f = append(f, r.Calls[0].fields()...)
	default:
		f.add("calls", yamltext.List(r.Calls, func(c Call) string { return c.fields().flow() }))
	}
	return f.flow()
}

func (c Call) fields() (f fields) {
	f.text("calls", c.Tool)
	f.addIf(len(c.With) > 0, "with", yamltext.Value(c.With))
	f.flag("abort", c.Abort)
	var expect fields
	switch c.Outcome {
	case Succeeds:
	case Blocked:
		expect.flag("blocked", true)
	case Fails:
		expect.flag("error", true)
	default:
		expect.text("error", string(c.Outcome))
	}
	if c.Mocked != nil {
		expect.add("mocked", strconv.FormatBool(*c.Mocked))
	}
	expect.matcher("text", c.Text)
	expect.matcher("reason", c.Reason)
	expect.matcher("details", c.Details)
	expect.matcher("updates", c.Updates)
	expect.matcher("images", c.Images)
	expect.addIf(expect == nil && c.ExpectLine != 0, "error", "false")
	f.object("expect", expect)
	f.object("save", saveFields(c.Save))
	return f
}

func saveFields(saves []Save) (f fields) {
	for _, save := range saves {
		if save.Pattern == "" {
			f.text(save.Name, save.Path)
		} else {
			f.object(save.Name, fields{"from: " + yamltext.Scalar(save.Path), "matches: " + yamltext.Scalar(save.Pattern)})
		}
	}
	return f
}

// fields are the keys of a map with their values, each as "KEY: VALUE". Its methods leave out a value that is not set.
type fields []string

func (f *fields) add(key, value string) { *f = append(*f, yamltext.Scalar(key)+": "+value) }

func (f *fields) addIf(set bool, key, value string) {
	if set {
		f.add(key, value)
	}
}

func (f *fields) text(key, value string)       { f.addIf(value != "", key, yamltext.Scalar(value)) }
func (f *fields) flag(key string, value bool)  { f.addIf(value, key, "true") }
func (f *fields) number(key string, value int) { f.addIf(value != 0, key, strconv.Itoa(value)) }
func (f *fields) object(key string, of fields) { f.addIf(len(of) > 0, key, of.flow()) }
func (f *fields) value(key string, value any)  { f.addIf(value != nil, key, yamltext.Value(value)) }

func (f *fields) duration(key string, value time.Duration) { f.addIf(value > 0, key, value.String()) }

func (f fields) flow() string { return yamltext.Map(f...) }

func fieldsOf[T any](values map[string]T, write func(T) string) (f fields) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		f.add(key, write(values[key]))
	}
	return f
}

// oneOrList writes a list of one as its item, as the reader allows.
func oneOrList[T any](items []T, write func(T) string) string {
	if len(items) == 1 {
		return write(items[0])
	}
	return yamltext.List(items, write)
}

func jsonValue(raw json.RawMessage) string {
	return yamltext.Value(decodeJSON(raw, func(text string) string { return text }))
}

func item(lines []string) []string {
	return append([]string{"- " + lines[0]}, indented(lines[1:])...)
}

func indented(lines []string) []string {
	return slicex.Map(lines, func(line string) string { return "  " + line })
}
