package render_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	junit "github.com/joshdk/go-junit"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/piverify/piverify/internal/render"
	"github.com/piverify/piverify/report"
)

func TestPlain(t *testing.T) {
	for text, want := range map[string]string{
		`naïve 日本語 C:\dir a::b`: `naïve 日本語 C:\dir a::b`,
		"\x1b[2J\r\n\x00\u009b": `\x1b[2J\r\n\x00\u009b`,
		"a\u202eb\u2028\xff":    `a\u202eb\u2028\xff`,
		"  ::error::no":         `  \::error::no`,
		"see ##[error]no":       `see ##\[error]no`,
	} {
		if got := render.Plain(text); got != want {
			t.Errorf("Plain(%q) = %q, want %q", text, got, want)
		}
	}
}

// saying returns a report that has s wherever a package's words can end up.
func saying(s string) *report.Report {
	list := []string{s}
	finding := report.Finding{
		Rule: report.SmokeFailed, Severity: report.Error, Message: s, Fix: s, File: s, Line: 1,
		Source: s, Name: s, Expected: s, Actual: s, Detail: s, Packages: list, Pi: []string{"1.10.0"},
	}
	warning := finding
	warning.Severity = report.Warning
	ignored := []report.Finding{finding}
	ignored[0].Reason = s
	scenarios := []report.Scenario{
		{Name: s, Status: report.Failed, Score: 0.5, Trace: s, Open: s, Guards: []report.Guard{{Name: s, Status: report.Failed, Expected: s, Actual: s}}},
		{Name: s, Status: report.Skipped, Reason: s},
	}
	r := &report.Report{Notes: list, Findings: []report.Finding{finding}, Ignored: ignored, Packages: []report.Package{
		{
			Name: s, Version: s, Dir: s, Target: s, Findings: []report.Finding{finding, warning}, Ignored: ignored, Notes: list,
			Unreached: report.Unreached{Tools: list, Commands: list},
			Runs:      []report.Run{{Pi: "1.10.0", Open: s, Scenarios: scenarios, Phases: []report.Phase{{Name: s}}}},
		},
		{Name: s, Status: report.Errored, Reason: s},
		{Name: s, Status: report.Skipped, Reason: s},
		{Name: s, Notes: list},
	}}
	r.Conclude()
	return r
}

var (
	workflowCommand = regexp.MustCompile(`(?m)^[\s\pZ]*::|##\[`)
	htmlTag         = regexp.MustCompile(`</?[a-z]\w*`)
)

// markup returns the HTML elements that a GitHub-flavoured reader makes of the Markdown report.
func markup(t *testing.T, r *report.Report) string {
	t.Helper()
	var page strings.Builder
	reader := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe()))
	if err := reader.Convert([]byte(write(t, "markdown", r, render.Options{})), &page); err != nil {
		t.Fatal(err)
	}
	return strings.Join(htmlTag.FindAllString(page.String(), -1), "")
}

func FuzzPackageTextStaysText(f *testing.F) {
	for _, seed := range []string{
		"\x1b[2J\x07\r\u009b\u202e\u2066\x00\uffff\xff",
		"::error::a\n  ::add-mask::b\r::stop-commands::c ##[error]d %0A",
		"</details><img src=x> [a](http://example.com) www.example.com a@example.com *b* _c_ ~~d~~",
		"`a` | \\| b\n```\n# c\n\n    d\n- e\\",
		"]]></failure><x a='\"'>&amp;",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if strings.TrimSpace(s) == "" {
			t.Skip("an empty field changes the layout")
		}
		r, harmless := saying(s), saying("word")
		for _, format := range render.Formats() {
			out := write(t, format, r, render.Options{Verbose: true})
			if !utf8.ValidString(out) || strings.ContainsFunc(out, func(c rune) bool { return c != '\n' && unicode.In(c, unicode.Cc, unicode.Bidi_Control) }) {
				t.Errorf("%s has a control character: %q", format, out)
			}
			want := len(workflowCommand.FindAllString(write(t, format, harmless, render.Options{}), -1))
			if got := len(workflowCommand.FindAllString(out, -1)); got != want {
				t.Errorf("%s has %d workflow commands, want %d:\n%s", format, got, want, out)
			}
		}
		if got, want := markup(t, r), markup(t, harmless); got != want {
			t.Errorf("the Markdown's elements are\n%s\nwant\n%s", got, want)
		}
		if got, want := len(readJUnit(t, r)[junit.StatusFailed]), len(readJUnit(t, harmless)[junit.StatusFailed]); got != want {
			t.Errorf("JUnit has %d failures, want %d", got, want)
		}
		var decoded report.Report
		if err := json.Unmarshal([]byte(write(t, "json", r, render.Options{})), &decoded); err != nil {
			t.Fatal(err)
		}
		if got := decoded.Notes[0]; utf8.ValidString(s) && got != s {
			t.Errorf("JSON turns %q into %q", s, got)
		}
	})
}
