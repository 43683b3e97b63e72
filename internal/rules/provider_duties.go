package rules

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/report"
)

var providerWordings = map[string]wording{
	evidence.BrokenInPieces: {
		message: "{source} reads an answer that arrives whole, and not the same answer in pieces.", detail: "It gave: {value}",
		fix: "keep the unfinished end of each chunk for the next, decode with { stream: true }, and skip comments and events with no choices.",
	},
	evidence.NeverEnds: {
		message: "{source} leaves the turn hanging when the connection is cut.", fix: `end every stream with a "done" or an "error" event, also after a throw.`,
	},
	evidence.NeverAborts: {
		message: "{source} goes on after Escape, and Pi waits for it.", fix: `pass options.signal to the request, and end with an "error" event whose reason is "aborted".`,
	},
	evidence.NotRetried: {
		message: "{source} reports a 429 in a way that Pi does not know for one, so it does not try again.", detail: `Its errorMessage was "{value}".`,
		fix: `end with an "error" event whose errorMessage has the status and the server's text.`, severity: report.Warning,
	},
	evidence.SkippedHooks: {
		message: "{source} never calls {value}, so other extensions' hooks on its requests are skipped.", severity: report.Warning,
		fix: "await options.onPayload?.(body, model) and send what it returns, and call options.onResponse?.({ status, headers }, model).",
	},
	evidence.BadLogin: {
		message: "{source} cannot be logged in to: {value}.", line: `\boauth\b`,
		fix: "give oauth a login() and a refreshToken() that return { access, refresh, expires }, and a getApiKey() that returns a string.",
	},
	evidence.NeverRefreshed: {
		message: "{source} returns credentials with no expires from {value}(), so Pi never refreshes the token.", line: `\b{value}\b`,
		fix: "add expires, in milliseconds since 1970.", severity: report.Warning,
	},
}

// scripted returns how the last reply of a step was sent to a provider of the package's.
func scripted(t evidence.Trace) (sent evidence.Event) {
	for _, event := range t.Events {
		if event.Kind == evidence.KindStream {
			sent = event
		}
	}
	return sent
}

func breachOfProvider(sent evidence.Event, code, value string) []evidence.Error {
	provider, _, _ := strings.Cut(sent.Role, "/")
	return []evidence.Error{{Code: code, Value: value, Origin: evidence.Stream, Name: provider}}
}

func needsWholeStream(traces evidence.Traces) []evidence.Error {
	turns := lastOf(traces, 2)
	if turns == nil {
		return nil
	}
	whole, pieces, got := scripted(turns[0]), scripted(turns[1]), turns[1].Answer()
	sameAnswer := whole.Key == string(scenario.Whole) && pieces.Key == string(scenario.InPieces) && whole.Text == pieces.Text && whole.Text != ""
	// A mistake that threw has a finding with its line.
	if !sameAnswer || turns[0].Answer().Text != whole.Text || got.Text == whole.Text && got.Failure == "" || slices.ContainsFunc(turns[1].Errors, isBug) {
		return nil
	}
	return breachOfProvider(whole, evidence.BrokenInPieces, cmp.Or(got.Failure, strconv.Quote(got.Text)))
}

// neverEnds looks at a turn that had not ended by itself, and was then left to finish and aborted.
func neverEnds(traces evidence.Traces) []evidence.Error {
	steps := lastOf(traces, 3)
	if steps == nil || !steps.Last().Does(scenario.Abort) || steps[1].Outcome != evidence.Working || steps[1].Running.Kind != "" {
		return nil
	}
	_, outlasts := outlastsAbort(steps)
	switch sent := scripted(steps[0]); {
	case sent.Key == string(scenario.Cut):
		return breachOfProvider(sent, evidence.NeverEnds, "")
	case sent.Key == string(scenario.Stalled) && outlasts:
		return breachOfProvider(sent, evidence.NeverAborts, "")
	}
	return nil
}
