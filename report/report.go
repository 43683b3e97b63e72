// Package report holds the results of a verification as plain data, in the
// shape of piverify's JSON report.
package report

// SchemaVersion is the version of the JSON format. Adding a field does not change it.
const SchemaVersion = 1

// Status is the outcome of a report, a package, a run, a stage or a scenario.
type Status string

// The outcomes. Skipped and Errored come with a reason.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"  // the package is at fault
	Skipped Status = "skipped" // not attempted
	Errored Status = "error"   // attempted, and no verdict was possible
)

// A Report is the result of one invocation.
type Report struct {
	SchemaVersion int    `json:"schemaVersion"`
	Status        Status `json:"status"`
	Reason        string `json:"reason,omitempty"`
	// Strict says that warnings count as failures.
	Strict bool `json:"strict,omitempty"`
	// Only is the id of the one finding that was checked again. Such a report is no full verdict.
	Only string `json:"only,omitempty"`
	// Confined says that the kernel limited what package code could read and write.
	Confined bool `json:"confined"`
	// Findings concern several packages.
	Findings []Finding `json:"findings"`
	// Ignored holds the findings about several packages that the config silenced.
	Ignored []Finding `json:"ignored,omitempty"`
	// Gone holds the known findings about several packages that were looked for and not found.
	Gone     []Finding `json:"gone,omitempty"`
	Packages []Package `json:"packages"`
	// Notes are facts that the reader should know and that are no fault.
	Notes []string `json:"notes,omitempty"`
	// Usage is the sum over all scenarios.
	Usage      Usage `json:"usage,omitzero"`
	DurationMS int64 `json:"durationMs"`
}

// A Package is the result for one package on every Pi version.
type Package struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Dir is the package's folder relative to the working folder, with forward
	// slashes. It is empty for a tarball or a published package.
	Dir string `json:"dir"`
	// Target is the argument that verifies this package alone.
	Target   string    `json:"target,omitempty"`
	Status   Status    `json:"status"`
	Reason   string    `json:"reason,omitempty"`
	Tarball  *Tarball  `json:"tarball,omitempty"`
	Findings []Finding `json:"findings"`
	// Cached says that Pi was not run, since an earlier run with the same inputs passed.
	Cached bool `json:"cached,omitempty"`
	// Ignored holds the findings that the config silenced, by an ignore or by turning their rule off.
	Ignored []Finding `json:"ignored,omitempty"`
	// Gone holds the known findings that were looked for and not found, as the earlier report has them.
	Gone []Finding `json:"gone,omitempty"`
	Runs []Run     `json:"runs"`
	// Newer is set by `piverify installed`, for a package that breaks and has a later release.
	Newer *Newer `json:"newer,omitempty"`
	// Coverage is nil if Pi loaded none of its code.
	Coverage  *Coverage `json:"coverage,omitempty"`
	Unreached Unreached `json:"unreached,omitzero"`
	// NeedsPi is nil where every supported Pi has the API that the code uses, and where a note says that this is not known.
	NeedsPi *NeedsPi `json:"needsPi,omitempty"`
	// Baseline is nil if none was asked for, and where a note says why there is none.
	Baseline *Baseline `json:"baseline,omitempty"`
	// Source has the text of the files that have functions or findings. Like the timelines, it is only for the HTML format.
	Source map[string]string `json:"-"`
	Notes  []string          `json:"notes,omitempty"`
	Phases []Phase           `json:"phases,omitempty"`
}

// Newer says how the latest release of an installed package fares on the Pi that breaks it.
type Newer struct {
	// Version is a commit for a package from Git.
	Version string `json:"version"`
	Status  Status `json:"status"`
}

// A Tarball describes the bytes that were verified.
type Tarball struct {
	Integrity string   `json:"integrity"`
	Size      int64    `json:"size"`
	Files     []string `json:"files"`
}

// Unreached lists the code that no check ran, so that a pass claims no more than it should.
type Unreached struct {
	Tools      []string `json:"tools,omitempty"`
	Commands   []string `json:"commands,omitempty"`
	Hooks      []string `json:"hooks,omitempty"`
	Shortcuts  []string `json:"shortcuts,omitempty"`
	Renderers  []string `json:"renderers,omitempty"`
	Flags      []string `json:"flags,omitempty"`
	Providers  []string `json:"providers,omitempty"`
	MCPServers []string `json:"mcpServers,omitempty"`
	// Terminal says that the package draws something and never ran in a terminal.
	Terminal bool `json:"terminal,omitempty"`
	// Reasons has one for each of those, and for what ran and only refused its input.
	Reasons []UnreachedReason `json:"reasons,omitempty"`
	// Blockers account for every function that did not run, the largest first.
	Blockers []Blocker `json:"blockers,omitempty"`
	// LeftOut has every use that the tour's budget did not reach.
	LeftOut []LeftOut `json:"leftOut,omitempty"`
}

// A Run is the result for one package on one Pi version.
type Run struct {
	Pi string `json:"pi"`
	// Node is empty for a compiled Pi, which has Bun in its place.
	Node string `json:"node"`
	Bun  string `json:"bun,omitempty"`
	// Path is where the Pi is, if it was named by its path.
	Path string `json:"path,omitempty"`
	// NPM is the version of the npm that installed the package.
	NPM string `json:"npm,omitempty"`
	// Advisory runs are reported and never change the verdict.
	Advisory bool   `json:"advisory"`
	Status   Status `json:"status"`
	Reason   string `json:"reason,omitempty"`
	// Resolved gives the versions of Pi's own packages, which float in older releases.
	Resolved  map[string]string `json:"resolved,omitempty"`
	Stages    Stages            `json:"stages"`
	Inventory *Inventory        `json:"inventory,omitempty"`
	Scenarios []Scenario        `json:"scenarios"`
	Tour      []Stop            `json:"-"`
	Phases    []Phase           `json:"phases,omitempty"`
	// Open is the shell command that opens Pi in the kept sandbox.
	Open string `json:"open,omitempty"`
}

// Stages says how far a run got.
type Stages struct {
	Install Status `json:"install"`
	Load    Status `json:"load"`
	Checks  Status `json:"checks"`
}

// An Inventory lists a package's own resources as Pi loaded them, sorted.
// Extensions are paths in the package; the rest are names.
type Inventory struct {
	Extensions []string `json:"extensions"`
	Tools      []string `json:"tools"`
	Commands   []string `json:"commands"`
	Skills     []string `json:"skills"`
	Prompts    []string `json:"prompts"`
	Themes     []string `json:"themes"`
	Flags      []string `json:"flags"`
	Shortcuts  []string `json:"shortcuts"`
	Hooks      []string `json:"hooks"`
	Providers  []string `json:"providers"`
	// Renderers are those that belong to no tool of the package's.
	Renderers     []string `json:"renderers,omitempty"`
	VirtualModels []string `json:"virtualModels,omitempty"`
	MCPServers    []string `json:"mcpServers,omitempty"`
	// MCPTools are the tools of those servers, as Pi names them.
	MCPTools []string `json:"mcpTools,omitempty"`
}

// A Scenario is the result of one scenario, or of the table of guards.
type Scenario struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Reason string `json:"reason,omitempty"`
	// Score is the share of its expectations that held, from 0 to 1.
	Score      float64  `json:"score"`
	Repeat     Repeat   `json:"repeat,omitzero"`
	Usage      Usage    `json:"usage,omitzero"`
	Guards     []Guard  `json:"guards,omitempty"`
	Timeline   []Moment `json:"-"`
	DurationMS int64    `json:"durationMs,omitempty"`
	// Trace is the file that holds the scenario's events and model requests.
	Trace string `json:"trace,omitempty"`
	// Open is the shell command that opens Pi in the kept sandbox.
	Open string `json:"open,omitempty"`
}

// Repeat says how often a scenario was to be played, and how many of those plays passed.
type Repeat struct {
	Times  int `json:"times"`
	Passed int `json:"passed"`
}

// A Guard is one judged row of the table of guards.
type Guard struct {
	Name     string `json:"name"`
	Line     int    `json:"line,omitempty"`
	Status   Status `json:"status"`
	Expected string `json:"expected"`
	Actual   string `json:"actual"`
}

// Usage counts what the model was asked to do. Cost is in US dollars.
type Usage struct {
	Turns        int     `json:"turns"`
	Calls        int     `json:"calls"`
	InputTokens  int     `json:"inputTokens"`
	OutputTokens int     `json:"outputTokens"`
	Cost         float64 `json:"cost"`
}

// Plus returns the sum of u and other.
func (u Usage) Plus(other Usage) Usage {
	return Usage{
		Turns:        u.Turns + other.Turns,
		Calls:        u.Calls + other.Calls,
		InputTokens:  u.InputTokens + other.InputTokens,
		OutputTokens: u.OutputTokens + other.OutputTokens,
		Cost:         u.Cost + other.Cost,
	}
}

// A Phase is the time that one piece of work took. Phases overlap.
type Phase struct {
	Name       string `json:"name"`
	DurationMS int64  `json:"durationMs"`
}
