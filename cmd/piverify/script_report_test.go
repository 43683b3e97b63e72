package main

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/report"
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
	last := lastReport(ts)
	for _, owner := range append(last.Get("packages").Array(), last) {
		for _, finding := range owner.Get("findings").Array() {
			fields := finding.Map()
			fields["package"] = owner.Get("name")
			findings = append(findings, fields)
		}
	}
	return findings
}

// canHave reports whether the JSON of a type can have a path of keys and indexes.
// It keeps a check that something is absent from passing on a misspelt path.
func canHave(t reflect.Type, path string) bool {
	key, rest, _ := strings.Cut(path, ".")
	_, notIndex := strconv.Atoi(key)
	switch kind := t.Kind(); {
	case path == "":
		return true
	case kind == reflect.Pointer:
		return canHave(t.Elem(), path)
	case kind == reflect.Slice:
		return notIndex == nil && canHave(t.Elem(), rest)
	}
	return t.Kind() == reflect.Struct && slices.ContainsFunc(reflect.VisibleFields(t), func(field reflect.StructField) bool {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		return name == key && canHave(field.Type, rest)
	})
}

func cmdFinding(ts *testscript.TestScript, negate bool, args []string) {
	const usage = "finding RULE [KEY=VALUE|KEY~TEXT]..., with a rule and keys that exist, after a JSON report"
	need(ts, len(args) >= 1 && lastReport(ts).Get("schemaVersion").Exists(), usage)
	need(ts, slices.ContainsFunc(report.Rules(), func(rule report.Rule) bool { return string(rule.ID) == args[0] }), usage)
	matching := findingsOf(ts)
	for _, test := range append([]string{"rule=" + args[0]}, args[1:]...) {
		i := strings.IndexAny(test, "=~")
		need(ts, i > 0 && (test[:i] == "package" || canHave(reflect.TypeFor[report.Finding](), test[:i])), usage)
		matching = slices.DeleteFunc(matching, func(fields map[string]gjson.Result) bool {
			got, want := textOf(fields[test[:i]]), test[i+1:]
			return got != want && (test[i] == '=' || !strings.Contains(got, want))
		})
	}
	found := len(matching) > 0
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

func cmdPasteRepeats(ts *testscript.TestScript, negate bool, args []string) {
	need(ts, !negate && len(args) == 0, "paste-repeats")
	config := "scenarios:\n"
	for _, finding := range findingsOf(ts) {
		config += finding["repeat"].Str + "\n"
	}
	ts.Check(os.WriteFile(ts.MkAbs("piverify.yaml"), []byte(config), 0o644))
}

// cmdJSON takes no ! and, but for a string, no empty VALUE: a misspelt path would satisfy either.
func cmdJSON(ts *testscript.TestScript, negate bool, args []string) {
	need(ts, !negate && len(args) == 2, "json PATH VALUE")
	value := lastReport(ts).Get(args[0])
	need(ts, args[1] != "" || value.Type == gjson.String, "json PATH.# 0 for an empty list, and omits PATH for an absent field")
	if got := textOf(value); got != args[1] {
		ts.Fatalf("%s is %q", args[0], got)
	}
}

func cmdRemember(ts *testscript.TestScript, negate bool, args []string) {
	need(ts, !negate && len(args) == 2 && lastReport(ts).Get(args[1]).Exists(), "remember NAME PATH, with a path that the report has")
	ts.Setenv(args[0], textOf(lastReport(ts).Get(args[1])))
}

func cmdOmits(ts *testscript.TestScript, negate bool, args []string) {
	need(ts, !negate && len(args) == 1 && canHave(reflect.TypeFor[report.Report](), args[0]), "omits PATH, with a path that a report can have")
	last := lastReport(ts)
	need(ts, last.Get(cmp.Or(lastItem.FindString(args[0]), "schemaVersion")).Exists(), "omits PATH, in an item that the report has")
	if value := last.Get(args[0]); value.Exists() {
		ts.Fatalf("%s is %s", args[0], value.Raw)
	}
}

// lastItem matches a path up to its last index.
var lastItem = regexp.MustCompile(`^.*\.\d+`)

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
