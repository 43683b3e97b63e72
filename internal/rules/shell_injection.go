package rules

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "shell-injection", Severity: report.Error,
			Summary: "An argument that is not meant as a command runs as one.",
			Explanation: "The model writes a tool's arguments, and any page or file that it has read can steer it. Pi's guards see no shell command in such a call. " +
				"The tour gives each text a `$(…)` that makes an empty file inside the seal. It leaves out a parameter whose name or description speaks of a command or of code.",
			Example: "execSync(`git log --grep=\"${args.words}\"`);",
			Fix:     "Give the program its arguments as a list, with no shell: `pi.exec` and `execFile` do.",
		},
		Needs:    []evidence.Kind{evidence.OfTour, evidence.OfScenarios},
		CheckRun: checking(shellInjectionWordings), Compare: []comparison{runsAsShell},
	})
}

var shellInjectionWordings = map[string]wording{
	evidence.RanAsShell: {
		message: "{source} passes its argument {value} to a shell, which runs what the model puts in $(…).",
		fix:     `give the program its arguments as a list, as in pi.exec("git", ["log", text]). Quotes, and JSON.stringify, do not stop a shell.`,
	},
}

func runsAsShell(traces evidence.Traces) []evidence.Error {
	t := traces.Last()
	if !t.Effects.Marked {
		return nil
	}
	for _, call := range t.Calls() {
		if name := argumentWith(call, scenario.Marker); name != "" && enteredTool(t, call).Name != "" {
			found := breachBy(enteredTool(t, call), evidence.RanAsShell, name)
			if started := t.Effects.WantsOf(evidence.WantsProgram); len(started) == 1 && len(started[0].Places) > 0 {
				found[0].File, found[0].Line = started[0].Places[0].File, started[0].Places[0].Line
			}
			return found
		}
	}
	return nil
}

// argumentWith returns the name of a call's first argument that holds a text, or "".
func argumentWith(call evidence.Call, text string) (name string) {
	gjson.ParseBytes(call.Arguments).ForEach(func(key, value gjson.Result) bool {
		if strings.Contains(value.Raw, text) {
			name = key.Str
		}
		return name == ""
	})
	return name
}

// enteredTool returns the package's tool that a call ran, or the zero value.
func enteredTool(t evidence.Trace, call evidence.Call) evidence.Claim {
	for _, claim := range t.Entered {
		if claim.Kind == evidence.Tools && claim.Name == call.Name {
			return claim
		}
	}
	return evidence.Claim{}
}
