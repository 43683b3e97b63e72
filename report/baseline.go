package report

import (
	"cmp"
	"strings"
)

// A Baseline is how a package differs from an earlier release, on one Pi.
type Baseline struct {
	Version string   `json:"version"`
	Pi      string   `json:"pi"`
	Changes []Change `json:"changes"`
	// SuggestedBump is the part of Version that the changes call to be raised, by npm's rules for 0.x too.
	SuggestedBump Bump `json:"suggestedBump"`
	// Upgrade says how the package fared on what the baseline had saved. A note says why it was skipped.
	Upgrade Status `json:"upgrade"`
	// StepsCompared says that the same steps were played on both releases. StepChanges has one entry for each cause.
	StepsCompared bool         `json:"stepsCompared,omitempty"`
	StepChanges   []StepChange `json:"stepChanges,omitempty"`
}

// A StepChange is a step whose outcome differs from the baseline's.
type StepChange struct {
	// Step says what was done, as in `count {"path":"a"}` or "/notes".
	Step string `json:"step"`
	// Before and After are the lines of the outcome that differ. "…" stands for what differs from run to run.
	Before string `json:"before"`
	After  string `json:"after"`
	// Repeat is a scenario, in YAML, whose last step it is. A change in Pi's start has none.
	Repeat string `json:"repeat,omitempty"`
	// ScreenBefore and ScreenAfter are the terminal on each release, if what the package drew differs.
	ScreenBefore string `json:"screenBefore,omitempty"`
	ScreenAfter  string `json:"screenAfter,omitempty"`
}

// A Bump is a part of a version.
type Bump string

// The parts.
const (
	Patch Bump = "patch"
	Minor Bump = "minor"
	Major Bump = "major"
)

// A Change is one difference that users can notice.
type Change struct {
	// Kind is a kind of the inventory, or arguments, models, exports, bin, needs, installScripts, dependencies, hosts or size.
	Kind   string     `json:"kind"`
	Name   string     `json:"name"`
	Change ChangeType `json:"change"`
	// Detail says more, as in "now required" or "^1.0.0 → ^2.0.0".
	Detail string `json:"detail,omitempty"`
	// Level is Major for a break and Minor for a feature, whatever the version is.
	Level Bump `json:"level"`
}

// A ChangeType says what became of a thing.
type ChangeType string

// The types of change.
const (
	Added   ChangeType = "added"
	Removed ChangeType = "removed"
	Changed ChangeType = "changed"
)

// Noun returns the word for one thing of the change's kind, such as "tool".
func (c Change) Noun() string {
	irregular := map[string]string{
		"virtualModels": "virtual model", "mcpServers": "MCP server", "bin": "program", "needs": "needs",
		"installScripts": "install script", "dependencies": "dependency",
	}
	return cmp.Or(irregular[c.Kind], strings.TrimSuffix(c.Kind, "s"))
}
