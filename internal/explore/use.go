package explore

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// A use is a few steps that belong together. It leaves Pi ready for the next.
type use struct {
	// subject is the tool, command, shortcut or provider that it is about, if any.
	subject evidence.Claim
	round   round
	steps   []scenario.Step
	// answers are for its first dialogs, and keys for a component that it opens.
	answers []answer
	keys    []scenario.Step
	// heldKeys are pressed for as long as its turn is held.
	heldKeys []scenario.Step
	// variant says that it repeats another use in another way, and leads to no more of those.
	variant bool
	// exact says that the steps have been played before, and have their own answers and keys.
	exact bool
	// label, if set, is its name. next, if set, returns the uses that follow from what came of it.
	label string
	next  func(*result) []use
}

// A round orders the uses, so that the budget cuts the least telling ones.
type round int

const (
	firstRound round = iota
	eventRound
	choiceRound
	variantRound
	lastRound
	againRound
	// The uses of this round change the project for good.
	projectRound
)

// An answer is for a dialog of some method. The zero value of the rest is yes, the first option or empty text.
type answer struct {
	method string
	cancel bool
	index  int
	text   string
}

func (a answer) inScenario() scenario.Answer {
	given := scenario.Answer{Cancel: a.cancel, Yes: !a.cancel && a.method == "confirm", Text: scenario.Literal(a.text)}
	if a.method == "select" && !a.cancel {
		given.Index = &a.index
	}
	return given
}

const greeting = "Hello."

func madeUp(action scenario.Action, input string) scenario.Step {
	return scenario.Step{Action: action, Intent: scenario.MadeUp, Input: scenario.Literal(input)}
}

func when(text string) []scenario.Step { return []scenario.Step{madeUp(scenario.When, text)} }

func do(words ...string) []scenario.Step {
	return slicex.Map(words, func(word string) scenario.Step { return madeUp(scenario.Do, word) })
}

// press gives each key a step of its own, since any may close what it is meant for.
func press(keys ...string) []scenario.Step {
	return slicex.Map(keys, func(key string) scenario.Step {
		return scenario.Step{Action: scenario.Keys, Intent: scenario.MadeUp, Keys: []string{scenario.Literal(key)}}
	})
}

// turn is a prompt to which the model gives these replies, and then an answer if the last was a call.
func turn(replies ...scenario.Reply) []scenario.Step {
	steps := when(greeting)
	if n := len(replies); n > 0 && len(replies[n-1].Calls) > 0 && !replies[n-1].Calls[0].Abort {
		replies = append(slices.Clone(replies), scenario.Reply{Says: "OK."})
	}
	steps[0].Model = replies
	return steps
}

// call takes its arguments as JSON.
func call(tool, with string) scenario.Reply {
	return scenario.Reply{Calls: []scenario.Call{{Tool: scenario.Literal(tool), With: scenario.Arguments([]byte(with), scenario.Literal)}}}
}

// outliveSession shows what the package has left running, by letting it run after its session is gone.
var outliveSession = do(scenario.NewSession, scenario.FinishWork)

// describe returns a use as evidence, with no traces yet.
func (u use) describe(p pass) evidence.Use {
	described := evidence.Use{Subject: u.subject, Name: cmp.Or(u.label, u.name()), Explored: p.explores}
	switch launch := p.launch; {
	case p.supplied:
		described.Launch = "in a made-up world"
	case launch.Mode == scenario.Print:
		described.Launch = "in `pi -p`"
	case slices.Contains(launch.Args, noSession):
		described.Launch = "over RPC, with " + noSession + " and a moved agent folder"
	case len(launch.Args) > 0 && launch.Args[0] != "--session":
		described.Launch = "with " + strings.Join(launch.Args, " ")
	}
	return described
}

// name tells a use from others of the same subject.
func (u use) name() string {
	var words []string
	for _, step := range u.steps {
		words = slicex.AppendNew(words, StepName(step, u.subject))
	}
	for _, a := range u.answers {
		words = append(words, "answers "+cmp.Or(map[bool]string{true: "cancel"}[a.cancel], a.text, map[string]string{"select": "option " + strconv.Itoa(a.index+1)}[a.method], "yes"))
	}
	if len(u.keys) > 0 {
		words = append(words, "keys from "+u.keys[0].Text())
	}
	return strings.Join(words, ", ")
}

// StepName says in a few words what a step of a use does.
func StepName(step scenario.Step, subject evidence.Claim) string {
	var tools []string
	for _, reply := range step.Model {
		switch {
		case reply.Status != 0:
			return "a turn that the model fails"
		case reply.Stream != scenario.InPieces:
			return "a turn with stream: " + string(reply.Stream)
		case len(reply.Calls) == 0:
		case len(reply.Calls) > 1:
			return "two calls at once"
		case reply.Calls[0].Abort:
			return "a turn that is aborted"
		case subject.Kind == evidence.Tools:
			return subject.Name + " " + jsonx.String(reply.Calls[0].With)
		default:
			tools = slicex.AppendNew(tools, reply.Calls[0].Tool)
		}
	}
	switch {
	case step.Action == "":
		return "Pi starts"
	case step.Action == scenario.CallTool:
		return step.Input + " " + jsonx.String(step.With)
	case step.Action == scenario.Keys && subject.Kind != evidence.Shortcuts:
		return "keys"
	case tools != nil:
		return "a turn with " + strings.Join(tools, ", ")
	case step.Input == greeting:
		return "a turn"
	}
	return step.Text()
}
