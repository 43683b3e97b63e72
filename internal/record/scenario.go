package record

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/config/yamltext"
	"github.com/piverify/piverify/internal/host/pi"
)

// Scenario returns the lines of a session as an item of `scenarios`, or nil if nothing was done.
// The world is further keys of it, each on one line.
func Scenario(name string, world []string, session Session) []string {
	steps := split(session.Events)
	c := newCleaner(session, steps)
	// A later input may add a `save` to an earlier call, so the first pass only finds those.
	for _, s := range steps {
		c.step(s)
	}
	c.made = nil
	var written []string
	for _, s := range steps {
		for i, line := range c.step(s) {
			written = append(written, map[bool]string{true: "    - ", false: "      "}[i == 0]+line)
		}
	}
	if written == nil {
		return nil
	}
	lines := []string{"- name: " + yamltext.Scalar(name), "  mode: tui"}
	for _, line := range world {
		lines = append(lines, "  "+line)
	}
	return slices.Concat(lines, []string{"  steps:"}, written)
}

// words are what `do` calls some of Pi's own commands.
var words = map[string]string{"/new": "new-session", "/reload": "reload", "/compact": "compact"}

func (c *cleaner) step(s *step) (lines []string) {
	expect := c.expectations(s)
	switch command, isBash := strings.CutPrefix(s.typed, "!"); {
	case s.wait && len(s.replies)+len(expect) == 0:
		return nil
	case s.wait && len(expect) == 0:
		lines = []string{"wait: {requests: {min: 1}}"}
	case s.wait:
		lines, expect = []string{"wait: " + yamltext.Map(expect...)}, nil
	case s.keys != nil:
		lines = []string{"keys: " + yamltext.List(s.keys, c.key)}
	case isBash:
		lines = []string{"bash: " + c.input(strings.TrimSpace(strings.TrimPrefix(command, "!")))}
	case words[s.typed] != "":
		lines = []string{"do: " + words[s.typed]}
	default:
		lines = []string{"when: " + c.input(s.typed)}
	}
	if answers := c.answers(s.dialogs); answers != nil {
		lines = append(lines, "ui: "+yamltext.Map(answers...))
	}
	// A prompt with no script gets a default reply.
	if n := len(s.replies); n > 1 || n == 1 && (s.typed == "" || s.replies[0].says != c.DefaultReply) {
		lines = append(lines, "model:")
		for _, r := range s.replies {
			lines = append(lines, "  - "+c.reply(r))
		}
	}
	if expect != nil {
		lines = append(lines, "expect: "+yamltext.Map(expect...))
	}
	return lines
}

func (c *cleaner) key(k key) string {
	// A word such as "up" would be read as a key's name.
	if k.name == "" && len([]rune(k.text)) > 1 && len(pi.Keystrokes(k.text)) == 1 {
		return yamltext.Scalar(k.text[:1]) + ", " + yamltext.Scalar(k.text[1:])
	} else if k.name == "" {
		return c.input(k.text)
	}
	return yamltext.Scalar(strings.ToLower(k.name))
}

func (c *cleaner) reply(r reply) string {
	var fields []string
	if r.says == c.DefaultReply {
		r.says = "OK."
	}
	if r.says != "" || len(r.calls) == 0 {
		fields = append(fields, "says: "+c.input(r.says))
	}
	switch len(r.calls) {
	case 0:
		return fields[0]
	case 1:
		fields = append(fields, c.call(r.calls[0])...)
	default:
		fields = append(fields, "calls: "+yamltext.List(r.calls, func(one *call) string { return yamltext.Map(c.call(one)...) }))
	}
	c.made = append(c.made, r.calls...)
	return yamltext.Map(fields...)
}

// ownTools are Pi's. What they print is not the package's doing.
var ownTools = []string{"read", "bash", "edit", "write", "grep", "find", "ls"}

func (c *cleaner) call(one *call) []string {
	fields := []string{"calls: " + yamltext.Scalar(one.Name)}
	if len(one.Arguments) > 0 {
		fields = append(fields, "with: "+yamltext.Value(one.Arguments, c.input))
	}
	if one.aborted || one.result == nil {
		return append(fields, "abort: true")
	}
	var expect []string
	add := func(key, text string) {
		if text = c.expected(text); text != "" {
			expect = append(expect, key+": "+yamltext.Scalar(text))
		}
	}
	switch result := one.result; result.Outcome {
	case pi.Blocked:
		expect = append(expect, "blocked: true")
		add("reason", result.Reason)
	case pi.Invalid, pi.Unknown:
		expect = append(expect, "error: "+string(result.Outcome))
	default:
		if result.IsError {
			expect = append(expect, "error: true")
		}
		if !slices.Contains(ownTools, one.Name) {
			add("text", result.Text)
		}
	}
	if expect != nil {
		fields = append(fields, "expect: "+yamltext.Map(expect...))
	}
	if one.saves != nil {
		fields = append(fields, "save: "+yamltext.Map(one.saves...))
	}
	return fields
}

func (c *cleaner) answers(dialogs []*dialog) (fields []string) {
	for _, method := range []string{"confirm", "select", "input", "editor"} {
		given := slices.DeleteFunc(slices.Clone(dialogs), func(d *dialog) bool { return d.Method != method })
		if len(given) == 1 {
			fields = append(fields, method+": "+c.answer(given[0]))
		} else if len(given) > 1 {
			fields = append(fields, method+": "+yamltext.List(given, c.answer))
		}
	}
	return fields
}

func (c *cleaner) answer(d *dialog) string {
	given := gjson.ParseBytes(d.answer)
	switch {
	case d.Method == "confirm":
		return map[bool]string{true: "yes", false: "no"}[given.Bool()]
	case given.Type != gjson.String:
		return "cancel"
	case d.Method == "select" && c.expected(given.Str) != given.Str:
		return strconv.Itoa(max(0, slices.Index(d.Options, given.Str)))
	}
	return c.input(given.Str)
}

// maxPerSubject is how many texts of one subject a step expects.
const maxPerSubject = 4

// expectations returns the fields of a step's `expect`.
func (c *cleaner) expectations(s *step) (fields []string) {
	texts := map[string][]string{"screen": {c.expected(s.drawn)}}
	for _, d := range s.dialogs {
		texts["dialogs"] = append(texts["dialogs"], c.expected(d.Title))
	}
	for _, event := range s.seen {
		switch subject := string(event.Kind); event.Kind {
		case pi.KindBash:
			if event.ExitCode != 0 {
				fields = append(fields, fmt.Sprint("exit: ", event.ExitCode))
			}
		case pi.KindEntry:
			texts["entries"] = append(texts["entries"], c.expected(event.Key))
		case pi.KindMessage:
			texts["sent"] = append(texts["sent"], c.expected(event.Text))
		case pi.KindNotify:
			texts[subject] = append(texts[subject], c.expected(event.Text))
		default: // Those before the last may be a spinner's.
			texts[subject] = []string{c.expected(event.Text)}
		}
	}
	for _, subject := range []string{"dialogs", "notify", "status", "widget", "entries", "sent", "screen"} {
		var kept []string
		for _, text := range texts[subject] {
			if text != "" && !slices.Contains(kept, text) && len(kept) < maxPerSubject {
				kept = append(kept, text)
			}
		}
		if len(kept) == 1 {
			fields = append(fields, subject+": "+yamltext.Scalar(kept[0]))
		} else if len(kept) > 1 {
			fields = append(fields, subject+": "+yamltext.List(kept, yamltext.Scalar))
		}
	}
	return fields
}
