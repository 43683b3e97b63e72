package config

import (
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/smoke"
)

var (
	// inheritedKeys pass from a monorepo's root to its members.
	inheritedKeys = []string{"pi", "advisory", "timeout", "rules", "ignore", "tour", "exercise", "baseline", "route", "pack", "plugin", "sandbox", "live", "world"}
	memberKeys    = slices.Concat(inheritedKeys, []string{"expect", "guards", "scenarios", "include"})

	actions, subjects = smoke.Grammar()
)

// knownKeys lists the keys of every kind of map in the settings. A test checks that the JSON schema has the same.
var knownKeys = map[string][]string{
	"config":       slices.Concat(memberKeys, []string{"workspace"}),
	"member":       memberKeys,
	"workspace":    {"exclude", "together", "packages"},
	"ignore":       {"id", "rule", "file", "name", "reason"},
	"tour":         {"skip", "steps", "budget"},
	"exercise":     {"skip"},
	"pack":         {"command", "dir"},
	"plugin":       {"config"},
	"sandbox":      {"env", "read", "network"},
	"live":         {"env", "network", "url", "turns", "tokens", "cost"},
	"expect":       append(slices.Clone(evidence.InventoryKinds), "files", "coverage"),
	"expect names": {"count", "include", "exactly"},
	"expect files": {"include", "exclude"},

	"included file": {"guards", "scenarios"},
}
