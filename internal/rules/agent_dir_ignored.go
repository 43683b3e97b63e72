package rules

import (
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "agent-dir-ignored", Severity: report.Warning,
			Summary: "The package writes to `~/.pi/agent` when Pi's folder is elsewhere.",
			Explanation: "Users keep profiles apart with `PI_CODING_AGENT_DIR`. The tour moves the folder, and repeats what wrote into it. Only the first " +
				"place is reported.",
			Example: `writeFileSync(join(homedir(), ".pi", "agent", "pins.json"), text);`,
			Fix:     "Build the path from Pi's `getAgentDir()`.",
		},
		Needs:    []evidence.Kind{evidence.OfTour, evidence.OfScenarios},
		CheckRun: checking(agentDirIgnoredWordings), Compare: []comparison{writesDefaultFolder},
	})
}

var agentDirIgnoredWordings = map[string]wording{
	evidence.AgentDirWrite: {
		message: "This writes into ~/.pi/agent when PI_CODING_AGENT_DIR has moved Pi's folder, so one profile changes another.", detail: "It wrote {value}.",
		fix: "build the path from getAgentDir(), which Pi exports.",
	},
}

// writesDefaultFolder needs no word of the move: a path in Pi's present folder has another name.
func writesDefaultFolder(traces evidence.Traces) []evidence.Error {
	for _, w := range slices.Backward(traces.Last().Effects.Writes) {
		if strings.HasPrefix(w.Path, "~/.pi/agent/") {
			return breachAt(w.Place, evidence.AgentDirWrite, w.Path)
		}
	}
	return nil
}
