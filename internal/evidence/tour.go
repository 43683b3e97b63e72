package evidence

import (
	"slices"

	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// A Tour is what happened when the package was used with no playbook.
type Tour struct {
	Uses []Use
	// Steps is how many it took, replays included, and Budget how many it had.
	Steps, Budget int
	// LeftOut are the uses that the budget did not reach. They have no traces.
	LeftOut []Use
	// Untried says why other things were left alone.
	Untried []Unreached
	// Corpus is for other Pis to play, and no evidence.
	Corpus Corpus `json:"-"`
	// Plays are for a comparison with another release, and no evidence either.
	Plays []Play `json:"-"`
}

// A Corpus has the uses with which exploring reached new code or met a fault, world by world.
type Corpus []Finds

// Finds are those in one world. Supplied says that it has made-up parts.
type Finds struct {
	Launch   scenario.Scenario
	Supplied bool
	Uses     []Find
}

// A Find is some steps as they were played, and what they are about.
type Find struct {
	Subject Claim
	Steps   []scenario.Step
	// Further says that a default run would not have found it.
	Further bool
}

// A Use is a few steps that belong together, such as a command and the keys that work what it opens.
type Use struct {
	// Subject is the tool, command, shortcut or provider that it is about, if any.
	Subject Claim
	// Name tells it from other uses of that. Launch says how Pi was started, if not plainly in a terminal.
	Name, Launch string
	// Explored says that it was made from what other uses had shown.
	Explored bool
	Traces   Traces
	// Turn is set for a turn through a provider.
	Turn *ProviderTurn
}

// Label returns the subject as a user knows it.
func (u Use) Label() string {
	switch u.Subject.Kind {
	case "":
		return "Pi's events"
	case Commands:
		return "/" + u.Subject.Name
	}
	return u.Subject.Name
}

// Traces returns those of every use.
func (t Tour) Traces() Traces {
	return slices.Concat(slicex.Map(t.Uses, func(u Use) Traces { return u.Traces })...)
}

// A Repeat is the shortest way that was found to bring an error of the tour about.
type Repeat struct {
	Scenario scenario.Scenario
	Result   Replayed
	// Subject is the first tool, command or shortcut that its steps use, if any.
	Subject Claim
	// Anyway says, of an error after an upgrade, that the scenario gives it on a fresh HOME too.
	Anyway bool
}

// Replayed says what came of playing a Repeat in a fresh Pi.
type Replayed string

// The results of a replay.
const (
	Confirmed   Replayed = "confirmed"
	NotAgain    Replayed = "not again"
	NoBudget    Replayed = "no budget"    // it was not played
	NeedsGrants Replayed = "needs grants" // the error came with the config's grants, and a replay has none
)

// A ProviderTurn is what a provider or a virtual model of the package's made of a turn.
type ProviderTurn struct {
	// Model is the PROVIDER/MODEL that was selected.
	Model string
	// Lost are the parts that Pi gave the provider, and that none of its requests had.
	Lost []string
	// UnknownAPI is the model's API, if pi-ai's own functions do not know it.
	UnknownAPI string
	// Scenario plays the turn, and expects all its parts.
	Scenario scenario.Scenario
}

// The parts of a turn that a provider has to send.
const (
	PromptPart = "the prompt"
	SystemPart = "the system prompt"
	ToolsPart  = "the tools"
	ImagePart  = "the user's image"
)

// An Unreached says why an entry point did not run.
type Unreached struct {
	// Kind is a kind of the inventory.
	Kind, Name string
	// Reason is a clause in lower case, as in "the config skips it".
	Reason string
}

// A Skip is a name that the config keeps the tour from, and the line that says so.
type Skip struct {
	Name, File string
	Line       int
	// Near is a name of the package's that may have been meant, for a skip that matches nothing.
	Near string
}

// skippable are the kinds of thing that the tour uses by name.
var skippable = []string{Tools, Commands, Shortcuts, Flags, Providers, VirtualModels, MCPTools}

// Matches reports whether the skip means a claim. Its name may be written as a user types it.
func (s Skip) Matches(claim Claim) bool {
	typed := map[string]string{Commands: "/", Flags: "--"}[claim.Kind] + claim.Name
	return slices.Contains(skippable, claim.Kind) && (s.Name == claim.Name || s.Name == typed)
}
