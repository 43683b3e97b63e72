package config_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/scenario"
)

func settingsOf(root, own string) (config.Package, error) {
	rootFile, err := config.Parse("root/piverify.yaml", []byte(root))
	if err != nil {
		return config.Package{}, err
	}
	ownFile, err := config.Parse("root/a/piverify.yaml", []byte(own))
	if err != nil {
		return config.Package{}, err
	}
	return config.For(rootFile, ownFile, "a", "")
}

func TestEachLayerAddsToTheWorld(t *testing.T) {
	const root = `
world: {env: {A: root, B: root, C: root}, git: true, trust: false, setup: [first], bin: {gh: ok}}
workspace: {packages: {a: {world: {env: {B: override}}}}}`
	const own = `
scenarios:
  - {env: {D: own}, git: false, setup: [third], steps: [{when: Hi, expect: {bin: {gh: 0}}}]}
guards: [{bash: ls, expect: allow}]
world: {env: {C: member}, setup: [second]}`
	settings, err := settingsOf(root, own)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range settings.Playbook {
		lines := scenario.Scenario{World: s.Whole()}.Print()
		got = append(got, strings.Join(strings.Fields(strings.Join(lines[:len(lines)-1], " ")), " "))
	}
	want := []string{
		"- env: {A: root, B: override, C: member} git: true trust: false bin: {gh: [{output: ok}]} setup: [first, second]",
		"- env: {A: root, B: override, C: member, D: own} git: false trust: false bin: {gh: [{output: ok}]} setup: [first, second, third]",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the worlds (-want +got):\n%s", diff)
	}
}

func TestMistakesInAWorld(t *testing.T) {
	for text, want := range map[string]string{
		"world: {mode: tui}":                                              `unknown key "mode" in world`,
		"world: {args: [--model, a/b]}":                                   "cannot select a model",
		`world: {http: {"https://a.example/v1": ok}}`:                     "is not a host",
		`world: {http: {"a.example:8080": ok}}`:                           "is not a host",
		`world: {http: {"localhost:11434": ok}}`:                          "a server on this machine",
		"world: {http: {127.0.0.1: ok}}":                                  "a server on this machine",
		"world: {http: {a.example: {file: absent.json}}}":                 "is not a file",
		"world: {http: {a.example: {fail: hang, json: {}}}}":              "is never sent",
		"scenarios: [{steps: [{when: Hi, expect: {http: {a.b: 1}}}]}]":    `has no stub "a.b"`,
		"scenarios: [{steps: [{when: Hi, with: {a: 1}}]}]":                "with goes with call",
		"scenarios: [{steps: [{call: greet, model: [says: Hi]}]}]":        "needs no script",
		"scenarios: [{steps: [{call: greet, expect: {error: perhaps}}]}]": "thrown",
	} {
		if _, err := settingsOf("", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
