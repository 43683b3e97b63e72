package main

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
)

func lastReport(ts *testscript.TestScript) gjson.Result {
	return gjson.Parse(stateOf(ts).stdout)
}

func textOf(value gjson.Result) string {
	if !value.IsArray() {
		return value.String()
	}
	var items []string
	for _, item := range value.Array() {
		items = append(items, textOf(item))
	}
	return strings.Join(items, ",")
}

func runsOf(ts *testscript.TestScript) []gjson.Result {
	return lastReport(ts).Get("packages.#.runs|@flatten").Array()
}

// findingsOf returns each finding as its fields, with its package's name among them.
func findingsOf(ts *testscript.TestScript) (findings []map[string]gjson.Result) {
	report := lastReport(ts)
	for _, owner := range append(report.Get("packages").Array(), report) {
		for _, finding := range owner.Get("findings").Array() {
			fields := finding.Map()
			fields["package"] = owner.Get("name")
			findings = append(findings, fields)
		}
	}
	return findings
}

func cmdFinding(ts *testscript.TestScript, negate bool, args []string) {
	need(ts, len(args) >= 1, "finding RULE [KEY=VALUE|KEY~TEXT]...")
	found := slices.ContainsFunc(findingsOf(ts), func(fields map[string]gjson.Result) bool {
		return slices.Contains(strings.Split(args[0], "|"), fields["rule"].String()) && !slices.ContainsFunc(args[1:], func(test string) bool {
			i := strings.IndexAny(test, "=~")
			need(ts, i > 0, "finding RULE [KEY=VALUE|KEY~TEXT]...")
			got, want := textOf(fields[test[:i]]), test[i+1:]
			return got != want && (test[i] == '=' || !strings.Contains(got, want))
		})
	})
	if found == negate {
		ts.Fatalf("the report has the finding %v: %t", args, found)
	}
}

func cmdClean(ts *testscript.TestScript, negate bool, args []string) {
	need(ts, !negate && len(args) == 0, "clean")
	if runs, findings := runsOf(ts), findingsOf(ts); len(runs) == 0 || len(findings) > 0 {
		ts.Fatalf("%d runs and %d findings", len(runs), len(findings))
	}
}

func cmdInventory(ts *testscript.TestScript, negate bool, args []string) {
	need(ts, !negate && len(args) == 1 && len(runsOf(ts)) > 0, "inventory KIND=A,B, after a report with runs")
	kind, want, _ := strings.Cut(args[0], "=")
	for _, run := range runsOf(ts) {
		if got := run.Get("inventory." + kind); !got.Exists() || textOf(got) != want {
			ts.Fatalf("Pi %s has the %s %s, want %s", run.Get("pi"), kind, got, want)
		}
	}
}

func cmdVerified(ts *testscript.TestScript, negate bool, args []string) {
	need(ts, !negate && len(args) == 1, "verified A,B")
	names := strings.Split(textOf(lastReport(ts).Get(`packages.#(status!="skipped")#.name`)), ",")
	if slices.Sort(names); strings.Join(names, ",") != args[0] {
		ts.Fatalf("verified %v, want %s", names, args[0])
	}
}

func cmdJSON(ts *testscript.TestScript, negate bool, args []string) {
	need(ts, len(args) == 2, "json PATH VALUE")
	if got := textOf(lastReport(ts).Get(args[0])); (got == args[1]) == negate {
		ts.Fatalf("%s is %q", args[0], got)
	}
}

func keptCommand(ts *testscript.TestScript) string {
	open := lastReport(ts).Get("packages.0.runs.0.open").String()
	need(ts, open != "", "verify with --keep first")
	return open
}

func cmdOpenKept(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec(keptCommand(ts), args...))
}

func cmdKeptLacks(ts *testscript.TestScript, negate bool, args []string) {
	need(ts, !negate && len(args) == 1, "kept-lacks TEXT")
	ts.Check(filepath.WalkDir(filepath.Join(keptCommand(ts), "..", ".."), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.Contains(ts.ReadFile(path), args[0]) {
			ts.Fatalf("%s holds %s", path, args[0])
		}
		return err
	}))
}
