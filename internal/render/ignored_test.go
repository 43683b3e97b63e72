package render_test

import (
	"strings"
	"testing"

	junit "github.com/joshdk/go-junit"

	"github.com/piverify/piverify/internal/render"
	"github.com/piverify/piverify/report"
)

// ignoring returns a report of n packages that each ignore two crashes, and that ignore one clash between them.
func ignoring(n int) *report.Report {
	crash, clash := report.Crash.Finding("Pi died.", ""), report.Crash.Finding("They clash.", "")
	crash.Reason, clash.Reason, clash.Packages = "Known.", "Never used together.", []string{"pi-0", "pi-1"}
	r := many(n)
	for i := range r.Packages {
		r.Packages[i].Ignored = []report.Finding{crash.At("a.ts", 3), crash.At("a.ts", 9)}
	}
	r.Ignored = []report.Finding{clash}
	r.Conclude()
	return r
}

func TestEveryFormatShowsWhatWasIgnored(t *testing.T) {
	const total = "verified, 3 ignored findings"
	for format, wants := range map[string][]string{
		"text":     {total, "ignored: 2 findings of crash: Known.", "ignored: 1 finding of crash: Never used together."},
		"markdown": {total, "ignored: 2 findings of crash: Known.", "Never used together."},
		"github": {total, "::notice title=3 ignored findings::crash in pi-0 a.ts:3: Known.%0Acrash in pi-0 a.ts:9: Known.%0A" +
			"crash in pi-0, pi-1: Never used together.\n"},
		"html":  {total, "<summary>2 ignored findings</summary>", "Pi died.", "<b>Ignored:</b> Known.", "They clash."},
		"junit": {`name="ignored: crash in a.ts:9"`, `<skipped message="Known.">`, "Pi died.", "They clash."},
	} {
		out := write(t, format, ignoring(1), render.Options{})
		for _, want := range wants {
			if !strings.Contains(out, want) {
				t.Errorf("%s lacks %q:\n%s", format, want, out)
			}
		}
	}
	if tests := readJUnit(t, ignoring(1)); len(tests[junit.StatusFailed]) > 0 {
		t.Errorf("JUnit has the failures %v", tests[junit.StatusFailed])
	}
}

func TestIgnoredFindingsAreWholeOnlyWhenVerbose(t *testing.T) {
	out := write(t, "text", ignoring(30), render.Options{})
	if strings.Count(out, "Known.") != 1 || strings.Contains(out, "Pi died.") || !strings.Contains(out, "61 ignored findings") {
		t.Errorf("got:\n%s", out)
	}
	out = write(t, "text", ignoring(1), render.Options{Verbose: true})
	if !strings.Contains(out, "ignored error[crash]  a.ts:9\n  Pi died.") || !strings.Contains(out, "They clash.") {
		t.Errorf("got:\n%s", out)
	}
}
