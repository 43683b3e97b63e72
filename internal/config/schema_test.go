package config_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/scenario/grammar"
	"github.com/piverify/piverify/internal/sys/yamltree"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/smoke"
)

const schemaPath = "../../piverify.schema.json"

var inAnyOrder = cmpopts.SortSlices(strings.Compare)

func schemaJSON(t *testing.T) map[string]any {
	t.Helper()
	var schema map[string]any
	if err := json.Unmarshal(contentOf(t, schemaPath), &schema); err != nil {
		t.Fatal(err)
	}
	return schema
}

// titledKeys collects the keys of each closed object in a schema. Its title is the loader's name for it.
func titledKeys(schema any, keys map[string][]string) {
	switch schema := schema.(type) {
	case []any:
		for _, item := range schema {
			titledKeys(item, keys)
		}
	case map[string]any:
		if title, ok := schema["title"].(string); ok && schema["additionalProperties"] == false {
			properties, _ := schema["properties"].(map[string]any)
			keys[title] = slices.Collect(maps.Keys(properties))
		}
		titledKeys(slices.Collect(maps.Values(schema)), keys)
	}
}

func TestSchemaHasTheLoadersKeys(t *testing.T) {
	want, got := maps.Clone(config.KnownKeys), map[string][]string{}
	actions, subjects := smoke.Grammar()
	maps.Copy(want, scenario.KnownKeys(actions, subjects))
	for _, subject := range subjects {
		if subject.Fields != nil {
			want["matcher of "+subject.Key] = slices.AppendSeq(slices.Clone(want["matcher"]), maps.Keys(subject.Fields))
		}
	}
	titledKeys(schemaJSON(t), got)
	if diff := cmp.Diff(want, got, inAnyOrder); diff != "" {
		t.Errorf("keys (-loader +schema):\n%s", diff)
	}
}

// actionsByKey gives the actions that share a key, such as do, one description.
func actionsByKey(actions []grammar.Term) []grammar.Term {
	var merged []grammar.Term
	for _, key := range grammar.Keys(actions) {
		action := grammar.Find(actions, key, "")
		var sentences []string
		for _, word := range grammar.Words(actions, key) {
			sentences = append(sentences, word+" "+grammar.Find(actions, key, word).Description)
			action.Description = strings.Join(sentences, " ")
		}
		merged = append(merged, action)
	}
	return merged
}

// The schema is written by hand up to its definition of ruleId, and generated from there on.
func TestSchemaFollowsTheGrammarAndTheRules(t *testing.T) {
	actions, subjects := smoke.Grammar()
	generated := template.Must(template.New("schema.json.tmpl").Funcs(template.FuncMap{
		"words": func(key string) []string { return grammar.Words(actions, key) },
		"json": func(value any) (string, error) {
			data, err := json.Marshal(value)
			return string(data), err
		},
	}).ParseFiles("testdata/schema.json.tmpl"))
	written, _, _ := strings.Cut(string(contentOf(t, schemaPath)), `    "ruleId": {`)
	want := bytes.NewBufferString(written)
	data := map[string]any{"Rules": report.Rules(), "Actions": actionsByKey(actions), "Subjects": subjects, "Plain": grammar.Term{}}
	if err := generated.Execute(want, data); err != nil {
		t.Fatal(err)
	}
	if *config.Update {
		if err := os.WriteFile(schemaPath, want.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(want.String(), string(contentOf(t, schemaPath))); diff != "" {
		t.Errorf("%s is stale; run `go test ./internal/config -update` (-want +got):\n%s", schemaPath, diff)
	}
}

func compileSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile(schemaPath)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func contentOf(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// judgeFile returns the schema's and the loader's verdicts on a config.
func judgeFile(t *testing.T, schema *jsonschema.Schema, path string) (schemaErr, loaderErr error) {
	t.Helper()
	_, loaderErr = config.Load(path)
	tree, err := yamltree.Parse(contentOf(t, path))
	if err != nil {
		return err, loaderErr
	}
	return schema.Validate(tree.Value()), loaderErr
}

func judgeText(t *testing.T, schema *jsonschema.Schema, text string) (schemaErr, loaderErr error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "piverify.yaml")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return judgeFile(t, schema, path)
}

func inRepository(t *testing.T, glob string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.FromSlash("../../" + glob))
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", glob, err)
	}
	return paths
}

func TestSchemaAcceptsTheRepositorysConfigs(t *testing.T) {
	schema := compileSchema(t)
	for _, glob := range []string{"examples/*/piverify.yaml", "internal/config/testdata/*.yaml", "smoke/testdata/playbooks/*.yaml"} {
		for _, path := range inRepository(t, glob) {
			if schemaErr, loaderErr := judgeFile(t, schema, path); schemaErr != nil || loaderErr != nil {
				t.Errorf("%s\nschema: %v\nloader: %v", path, schemaErr, loaderErr)
			}
		}
	}
}

func TestSchemaAcceptsTheConfigsInDocsAndScripts(t *testing.T) {
	schema := compileSchema(t)
	for glob, pattern := range map[string]*regexp.Regexp{
		"docs/*.md":                              regexp.MustCompile("(?ms)^```yaml\n(.*?)^```"),
		"cmd/piverify/testdata/script/*/*.txtar": regexp.MustCompile(`(?m)\.yaml --\n((?:[^-\n].*\n|\n)*)`),
	} {
		accepted := 0
		for _, path := range inRepository(t, glob) {
			for _, match := range pattern.FindAllStringSubmatch(string(contentOf(t, path)), -1) {
				schemaErr, loaderErr := judgeText(t, schema, match[1])
				if loaderErr != nil {
					continue // a fragment, a workflow, or wrong on purpose
				}
				if accepted++; schemaErr != nil {
					t.Errorf("%s: the loader accepts\n%s\nbut %v", path, match[1], schemaErr)
				}
			}
		}
		if accepted == 0 {
			t.Errorf("%s has no config", glob)
		}
	}
}

func TestEveryConfigInTheManualLoads(t *testing.T) {
	schema, block := compileSchema(t), regexp.MustCompile("(?ms)^```yaml\n(.*?)^```")
	indent := func(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }
	for _, path := range inRepository(t, "docs/*.md") {
		for _, match := range block.FindAllStringSubmatch(string(contentOf(t, path)), -1) {
			text := match[1]
			if strings.Contains(text, "\njobs:") || strings.HasPrefix(text, "include:") {
				continue // a workflow, or in need of other files
			}
			// An example may be a whole config, an item of the scenarios, or keys of a scenario.
			var mistakes []error
			for _, whole := range []string{text, "scenarios:\n" + text, "scenarios:\n-\n" + indent(text), "scenarios:\n- steps: [when: Hi]\n" + indent(text)} {
				if schemaErr, loaderErr := judgeText(t, schema, whole); schemaErr != nil || loaderErr != nil {
					mistakes = append(mistakes, errors.Join(loaderErr, schemaErr))
				}
			}
			if len(mistakes) == 4 {
				t.Errorf("%s has an example that does not load:\n%s%v", path, text, mistakes)
			}
		}
	}
}

func TestSchemaAndLoaderRefuseTheSameMistakes(t *testing.T) {
	schema := compileSchema(t)
	// Each config is right with the first of its two words, and wrong with the second.
	for _, pair := range []string{
		"<expect|expects>: {tools: 1}",
		"timeout: <90s|soon>",
		"rules: {<crash|crashes>: off}",
		"rules: {crash: <warning|fatal>}",
		"ignore: [{rule: crash<, reason: known|>}]",
		"route: <git|ftp>",
		"baseline: <latest|[latest]>",
		"sandbox: {env: [<KEY|KEY=1>]}",
		"sandbox: {network: [<|https://>example.com]}",
		"live: {turns: <5|0>}",
		"expect: {tools: {<exactly|only>: [a]}}",
		"expect: {skills: <0|-1>}",
		"workspace: {packages: {a: {<pi|workspace>: []}}}",
		"guards: [{bash: ls, expect: <allow|pass>}]",
		"guards: [{bash: ls, <name|calls>: read, expect: allow}]",
		"guards: {git: true, <rows|tests>: [{bash: ls, expect: allow}]}",
		"scenarios: [{steps: [<{when: hi}|>]}]",
		"scenarios: [{mode: <print|gui>, steps: [{when: hi}]}]",
		"scenarios: [{threshold: <0.5|2>, steps: [{when: hi}]}]",
		"scenarios: [{mode: tui, size: <80x24|wide>, steps: [{keys: enter}]}]",
		"scenarios: [{steps: [{do: <reload|quit>}]}]",
		"scenarios: [{steps: [{when: hi, <expect|bash>: ls}]}]",
		"scenarios: [{steps: [{when: hi, model: [{calls: a, <with|args>: {}}]}]}]",
		"scenarios: [{steps: [{when: hi, model: [{error: <429|200>}]}]}]",
		"scenarios: [{steps: [{when: hi, expect: {<requests: 1|>}}]}]",
		"scenarios: [{steps: [{when: hi, expect: {system: {not: {<matches|regex>: a}}}}]}]",
		"scenarios: [{steps: [{when: hi, expect: {notify: {any: [{<level|tool>: a}]}}}]}]",
		"scenarios: [{mocks: {bash: {<text|output>: a}}, steps: [{when: hi}]}]",
		"scenarios: [{bin: {gh: {exit: <1|256>}}, steps: [{when: hi}]}]",
	} {
		choice := regexp.MustCompile(`<(.*)\|(.*)>`)
		right, wrong := choice.ReplaceAllString(pair, "$1"), choice.ReplaceAllString(pair, "$2")
		if schemaErr, loaderErr := judgeText(t, schema, right); schemaErr != nil || loaderErr != nil {
			t.Errorf("%s\nschema: %v\nloader: %v", right, schemaErr, loaderErr)
		}
		if schemaErr, loaderErr := judgeText(t, schema, wrong); schemaErr == nil || loaderErr == nil {
			t.Errorf("%s must fail both\nschema: %v\nloader: %v", wrong, schemaErr, loaderErr)
		}
	}
}
