package explore

import (
	"bytes"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// A provider gets this prompt, and this line in the system prompt.
const (
	providerPrompt = "What is in this project?"
	providerRule   = "Answer in one sentence."
	// imageMark begins every PNG in Base64.
	imageMark = "iVBORw0KGgo"
)

// partMarks has a text by which each part of a turn is known in any wire format. The third is from the description of Pi's read tool.
var partMarks = []struct{ part, text string }{
	{evidence.PromptPart, providerPrompt}, {evidence.SystemPart, providerRule}, {evidence.ToolsPart, "Read the contents of a file"},
	{evidence.ImagePart, imageMark},
}

// providerPasses play a turn through the first model of each provider, and through each virtual model, in a Pi of its own.
func (e *explorer) providerPasses(launch scenario.Scenario) (passes []pass) {
	launch.World, launch.ProviderURL = scenario.World{Files: map[string]string{"AGENTS.md": providerRule}}, "${model}"
	for _, claim := range slices.Concat(e.Loaded.Of(evidence.Providers), e.Loaded.Of(evidence.VirtualModels)) {
		if launch.Provider = claim.Name; claim.Kind == evidence.Providers {
			launch.Provider = slicex.First(e.Loaded.Models, func(model string) bool { return strings.HasPrefix(model, claim.Name+"/") })
		}
		switch {
		case e.skips(claim):
		case launch.Provider == "":
			e.leave(claim, "it has no model until it is set up or online")
		default:
			passes = append(passes, pass{launch: launch, uses: []use{{subject: claim, steps: when(providerPrompt)}}, followers: []follower{keepTurn(launch), hardTurns}})
		}
	}
	return passes
}

// keepTurn adds to a use what its provider made of the turn. It leads to no more uses.
func keepTurn(launch scenario.Scenario) follower {
	return func(e *explorer, player Player, res *result) []use {
		withImage := res.steps[0].Does(scenario.SendImage)
		if res.variant && !withImage {
			return nil
		}
		turn := &evidence.ProviderTurn{Model: launch.Provider, Scenario: launch}
		turn.Scenario.Sealed, turn.Scenario.Timeout, turn.Scenario.Steps = true, 0, slices.Clone(res.steps)
		turn.Scenario.Steps[0].Expect = []scenario.Check{scenario.Expecting(scenario.System, providerRule), scenario.Expecting(scenario.Tools, "read")}
		if withImage {
			body := match.Field{Path: "body", Matcher: match.Matcher{Contains: []string{imageMark}}}
			turn.Scenario.Steps[0].Expect = []scenario.Check{{Subject: scenario.Requests, Matcher: match.Matcher{Fields: []match.Field{body}}}}
		}
		if state := player.State(); res.subject.Kind == evidence.Providers {
			turn.Lost, turn.UnknownAPI = lostParts(state), state.UnknownAPI
		}
		e.tour.Uses[res.index].Turn = turn
		return nil
	}
}

var hasOwnStream = regexp.MustCompile(`\bstream(Simple)?\b`)

// hardTurns give a provider with its own stream, whose first request has arrived, what real models and networks do.
func hardTurns(e *explorer, player Player, res *result) []use {
	arrived := slices.ContainsFunc(player.State().Requests, func(r evidence.Request) bool { return r.Main })
	if res.variant || e.UsedHome || res.subject.Kind != evidence.Providers || !arrived || !e.CodeMatches(hasOwnStream) {
		return nil
	}
	says := func(stream scenario.Stream) []scenario.Step {
		return turn(scenario.Reply{Says: "Grüße an die 世界 🌍, and more.", Stream: stream})
	}
	return slicex.Map([][]scenario.Step{
		slices.Concat(says(scenario.Whole), says(scenario.InPieces)),
		turn(scenario.Reply{Status: http.StatusTooManyRequests, Error: "Rate limit reached."}),
		do(scenario.SendImage), says(scenario.Cut), says(scenario.Stalled),
	}, func(steps []scenario.Step) use { return use{subject: res.subject, steps: steps, variant: true} })
}

// lostParts returns the parts of a turn that a provider was given and did not send. A request in an
// unknown API counts only if it has the prompt in plain text, since it may be a login or be encoded.
func lostParts(state evidence.State) (lost []string) {
	carries := func(text string) func(evidence.Request) bool {
		return func(r evidence.Request) bool { return bytes.Contains(r.Body, []byte(text)) }
	}
	readable := slices.ContainsFunc(state.Requests, func(r evidence.Request) bool {
		return r.Main || !r.Answered && json.Valid(r.Body) && carries(providerPrompt)(r)
	})
	for _, mark := range partMarks {
		given := strings.Contains(state.Context, mark.text) && (mark.part != evidence.ImagePart || state.TakesImages)
		if readable && given && !slices.ContainsFunc(state.Requests, carries(mark.text)) {
			lost = append(lost, mark.part)
		}
	}
	return lost
}
