package piverify_test

import (
	"errors"
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/piverify/piverify"
	"github.com/piverify/piverify/report"
)

func TestMain(m *testing.M) {
	// An example cannot skip itself, and this one needs npm and Pi.
	if flag.Parse(); testing.Short() {
		_ = flag.Set("test.skip", "ExampleVerify")
	}
	os.Exit(m.Run())
}

func TestMistakesInTheOptionsAreInputErrors(t *testing.T) {
	for want, options := range map[string]piverify.Options{
		"would run nothing":     {Jobs: -1},
		"allows no time":        {Timeout: -time.Second},
		"is not PROVIDER/MODEL": {Live: "gpt"},
		"no-such-folder":        {Targets: []string{"no-such-folder"}},
	} {
		result, err := piverify.Verify(t.Context(), options)
		if _, is := errors.AsType[*report.InputError](err); !is || result != nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v and %v, want only an input error with %q", result, err, want)
		}
	}
}

func TestRender(t *testing.T) {
	result := &report.Report{Packages: []report.Package{{Name: "pi-demo", Findings: []report.Finding{report.Crash.Finding("It died.", "mend it.")}}}}
	result.Conclude()
	var text strings.Builder
	if err := piverify.Render(&text, "text", result); err != nil || !strings.Contains(text.String(), "error[crash]") {
		t.Errorf("got %v and\n%s", err, &text)
	}
	if err := piverify.Render(&text, "pdf", result); err == nil {
		t.Error("an unknown format was accepted")
	}
}
