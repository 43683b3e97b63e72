package main

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/otiai10/copy"

	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/internal/testkit"
	"github.com/piverify/piverify/report"
)

var piExamples = flag.String("pi-examples", "", "verify the example extensions of this Pi `version`, which takes minutes")

// TestPiExamples looks for false alarms: it wraps each extension that Pi ships
// as an example in a package, and verifies that on the same Pi.
func TestPiExamples(t *testing.T) {
	if *piExamples == "" {
		t.Skip("needs -pi-examples VERSION")
	}
	dir := filepath.Join(testkit.Pi(t, *piExamples).PackageDir, "examples", "extensions")
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if !entry.IsDir() && filepath.Ext(entry.Name()) != ".ts" {
			continue
		}
		t.Run(entry.Name(), func(t *testing.T) {
			t.Parallel()
			var errors []report.RuleID
			for _, f := range verifyFolder(t, wrapExample(t, dir, entry)).Findings {
				t.Logf("%s[%s] %s:%d %s", f.Severity, f.Rule, f.File, f.Line, f.Message)
				if f.Severity == report.Error {
					errors = append(errors, f.Rule)
				}
			}
			if want := realFaults[entry.Name()]; !slices.Equal(errors, want) {
				t.Errorf("errors = %v, want %v", errors, want)
			}
		})
	}
}

// realFaults are the errors that were reproduced in Pi 1.10.0 itself, with --keep or a finding's repeat.
var realFaults = map[string][]report.RuleID{
	"file-trigger.ts":     {report.HandlerError},
	"provider-payload.ts": {report.HandlerError, report.HandlerError},
	"tic-tac-toe.ts":      {report.Crash},
}

// wrapExample copies an example into a package. One that has a package.json keeps its fields.
func wrapExample(t *testing.T, examples string, entry os.DirEntry) string {
	t.Helper()
	dir, target, main := t.TempDir(), entry.Name(), entry.Name()
	if entry.IsDir() {
		target, main = ".", "index.ts"
	}
	if err := copy.Copy(filepath.Join(examples, entry.Name()), filepath.Join(dir, target)); err != nil {
		t.Fatal(err)
	}
	manifest := map[string]any{
		"name": "example-" + strings.TrimSuffix(entry.Name(), ".ts"), "version": "1.0.0", "type": "module",
		"pi": map[string]any{"extensions": []string{main}},
	}
	path := filepath.Join(dir, "package.json")
	if data, err := os.ReadFile(path); err == nil {
		var own map[string]any
		if err := json.Unmarshal(data, &own); err != nil {
			t.Fatal(err)
		}
		maps.Copy(manifest, own)
	}
	data, _ := json.MarshalIndent(manifest, "", "  ")
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
	return dir
}

func verifyFolder(t *testing.T, dir string) report.Package {
	t.Helper()
	result, err := proc.Run(t.Context(), proc.Spec{Name: "piverify", Path: "piverify", Args: []string{"--format", "json", "--pi", *piExamples}, Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	var r report.Report
	if err := json.Unmarshal([]byte(result.Stdout), &r); err != nil || len(r.Packages) != 1 || r.Status == report.Errored {
		t.Fatalf("no verdict:\n%s", result.Output())
	}
	return r.Packages[0]
}
