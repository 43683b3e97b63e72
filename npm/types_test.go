package npm_test

import (
	"bytes"
	"flag"
	"maps"
	"os"
	"regexp"
	"slices"
	"testing"
	"text/template"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/scenario/grammar"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/smoke"
)

var update = flag.Bool("update", false, "write the types of piverify/test")

const typesPath = "piverify/lib/types.d.mts"

var typeFunctions = template.FuncMap{
	"fieldNames": func(subject grammar.Term) []string { return slices.Sorted(maps.Keys(subject.Fields)) },
	"fieldType": func(subject grammar.Term, name string) string {
		switch kind := subject.Fields[name]; {
		case slices.Contains(subject.Lists, name):
			return "string[]"
		case kind == grammar.String || kind == grammar.Boolean:
			return string(kind)
		}
		return "any"
	},
	"inputType": func(action grammar.Term) string {
		return map[grammar.Form]string{grammar.Text: "string", grammar.Texts: "Many<string>", grammar.Word: "Word", grammar.Wait: "Duration | Expect"}[action.Form]
	},
}

func TestTheTypesFollowThePlaybook(t *testing.T) {
	actions, subjects := smoke.Grammar()
	byKey := slicex.Map(grammar.Keys(actions), func(key string) grammar.Term {
		action := grammar.Find(actions, key, "")
		if action.Form == grammar.Word {
			action.Description = "Something that a user does to the session."
		}
		return action
	})
	words := slicex.Filter(grammar.Words(actions, string(scenario.Do)), func(word string) bool { return word != scenario.Upgrade })
	var want bytes.Buffer
	types := template.Must(template.New("types.d.mts.tmpl").Funcs(typeFunctions).ParseFiles("testdata/types.d.mts.tmpl"))
	if err := types.Execute(&want, map[string]any{"Actions": byKey, "Words": words, "Subjects": subjects}); err != nil {
		t.Fatal(err)
	}
	if *update {
		write(t, typesPath, want.Bytes())
	}
	got, _ := os.ReadFile(typesPath)
	if diff := cmp.Diff(want.String(), string(got)); diff != "" {
		t.Errorf("%s is stale; run `go test ./npm -run Types -update` (-want +got):\n%s", typesPath, diff)
	}

	keys := scenario.KnownKeys(actions, subjects)
	keys["scenario"] = scenario.SessionKeys
	for place, names := range keys {
		for _, name := range names {
			onlyInConfig := slices.Contains([]string{"guards", "guard", "repeat"}, place)
			if !onlyInConfig && !regexp.MustCompile(`\b`+name+`\??:`).Match(got) {
				t.Errorf("the types lack the key %s of a %s", name, place)
			}
		}
	}
}
