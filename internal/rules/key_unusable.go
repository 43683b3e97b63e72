package rules

import (
	"regexp"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "key-unusable", Severity: report.Error,
			Summary: "A shortcut or a key does not do what it says.",
			Explanation: "Pi skips a shortcut on a key that it reserves, and accepts a name that is no key. Under the Kitty keyboard protocol, which many " +
				"terminals speak, Escape is not `\\x1b`, and a listener also hears keys come up. It is a warning if the key works and does harm: " +
				"it acts twice, takes over a reserved key by another spelling, or an editor keeps Escape from aborting a turn.",
			Example: `handleInput(data) { if (data === "\x1b") done(); }`,
			Fix:     "Choose a free key, and compare keys with `matchesKey` from pi-tui.",
		},
		Needs:    []evidence.Kind{evidence.OfTour, evidence.OfScenarios},
		CheckRun: checkKeys, Compare: []comparison{needsRawEscape, keepsEscape},
	})
}

var keyUnusableWordings = map[string]wording{
	evidence.NoSuchKey: {
		message: `The shortcut {name} does not work, because Pi knows no "{value}".`,
		fix:     "name a key as Pi does, with the modifiers ctrl, shift, alt and super.",
	},
	evidence.ReservedKey: {
		message: "Pi keeps {name} for itself. It skips the shortcut, and warns at every start.", fix: "choose another key, such as one with ctrl+alt.",
	},
	evidence.RespeltKey: {
		message: "The shortcut {name} takes over {value}, which Pi reserves, and Pi does not notice.", severity: report.Warning,
		fix: "choose another key, such as one with ctrl+alt.",
	},
	evidence.ActsOnRelease: {
		message: "This listener acts when a key comes up too, so each press counts twice under the Kitty keyboard protocol.", severity: report.Warning,
		fix: "begin it with `if (isKeyRelease(data)) return;`, from pi-tui.",
	},
	evidence.RawEscape: {
		message: "Escape does not close this component under the Kitty keyboard protocol, where it is not \\x1b.", line: `(?i)\\(x1b|u001b|033)["'\x60]`,
		fix: `compare with matchesKey(data, "escape"), from pi-tui.`,
	},
	evidence.EscapeKept: {
		message: "Escape cannot abort a turn, because the package's editor or listener keeps it from Pi.", severity: report.Warning,
		fix: "extend CustomEditor, and give super.handleInput the keys that you do not use.",
	},
}

var setsEditor, listens = regexp.MustCompile(`setEditorComponent\(`), regexp.MustCompile(`onTerminalInput\(`)

func checkKeys(r run) []Diagnostic {
	found := breaches(r, keyUnusableWordings)
	for i, d := range found {
		if places := append(matches(r, setsEditor), matches(r, listens)...); d.File == "" && len(places) > 0 {
			found[i] = d.at(places[0].File, places[0].Line)
		}
	}
	return found
}

func pressed(key string, outcome evidence.Outcome) func(evidence.Trace) bool {
	return func(t evidence.Trace) bool {
		return t.Action == scenario.Keys && t.Input == key && t.Outcome == outcome
	}
}

// needsRawEscape finds a component that stays open after two presses in Kitty's encoding, and closes at one in the old.
func needsRawEscape(traces evidence.Traces) []evidence.Error {
	steps := lastOf(traces, 4)
	if steps == nil || !slicex.Every(steps[1:3], pressed(evidence.KittyEscape, evidence.Open)) || !pressed("escape", evidence.Idle)(steps[3]) {
		return nil
	}
	return breachAt(steps[0].Effects.Opened, evidence.RawEscape, "")
}

func keepsEscape(traces evidence.Traces) []evidence.Error {
	if steps := lastOf(traces, evidence.EscapePresses); steps != nil && slicex.Every(steps, pressed("escape", evidence.Held)) {
		return breachAt(evidence.Place{}, evidence.EscapeKept, "")
	}
	return nil
}
