package explore

import (
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
)

// maxEmbedded is how many uses of one tool or command are played again in an embedded Pi.
const maxEmbedded = 3

const noSession = "--no-session"

// embedded has Pi start as an editor that embeds it may: over RPC, with no saved session, and with a folder of its own.
func embedded(launch scenario.Scenario) scenario.Scenario {
	launch.Sealed, launch.Args, launch.Env = true, []string{noSession}, map[string]string{"PI_CODING_AGENT_DIR": "${home}/profile"}
	return launch
}

var namesPiFolder = regexp.MustCompile(`\.pi\b`)

// embeddedUses are those of the main pass that did something which an embedded Pi does otherwise.
func (e *explorer) embeddedUses() (uses []use) {
	counts := map[evidence.Claim]int{}
	for _, res := range e.results {
		inAgentFolder := slices.ContainsFunc(res.effects.Writes, func(w evidence.Write) bool { return strings.HasPrefix(w.Path, evidence.AgentFolder) })
		drew := res.effects.Opened.Line > 0 || res.effects.Drew && res.subject.Kind == evidence.Commands
		minds := drew || res.effects.AskedSessionFile || inAgentFolder && e.CodeMatches(namesPiFolder)
		needsTerminal := slices.ContainsFunc(res.steps, func(step scenario.Step) bool {
			return step.Action == scenario.Keys || step.Does(scenario.Narrow, scenario.Theme, scenario.Restart)
		})
		if minds && !needsTerminal && res.ended == evidence.Idle && (!res.variant || res.subject.Name == "") && counts[res.subject] < maxEmbedded {
			counts[res.subject]++
			uses = append(uses, use{subject: res.subject, steps: res.steps, answers: res.answers})
		}
	}
	return uses
}
