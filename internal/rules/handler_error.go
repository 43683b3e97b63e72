package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "handler-error", Severity: report.Error,
			Summary: "A hook, a command, a shortcut, a tool, a renderer or an MCP server threw.",
			Explanation: "Pi shows the error and carries on. Every run plays a start, a turn, a new session, a reload and a shutdown; when " +
				"the package has tool hooks, the turn has one call to Pi's `read`. The [tour](checks.md#what-is-a-fault) uses all the rest. There an error " +
				"counts if the engine or Node raised it, even one that is caught and shown as text, and not if the package threw it on purpose.",
			Example: `pi.on("before_agent_start", (event) => ({ systemPrompt: event.system.text }));`,
			Fix:     "Correct the line. If it uses something that only some Pi versions have, test for that or narrow the peer range.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad, evidence.OfTour, evidence.OfScenarios},
		CheckRun: checkHandlers,
	})
}

func checkHandlers(r run) (found []Diagnostic) {
	seen := map[Effect]bool{}
	for _, f := range faults(r) {
		message := describeThrow(f)
		// One line that throws under several hooks is one fault. A scenario keeps its own, to fail by.
		if message == "" || seen[f.effect()] && f.Line > 0 && f.scenario == 0 {
			continue
		}
		seen[f.effect()] = true
		d := fromFault(r, f, message, "correct the code there; if it needs something that only some Pi versions have, test for that or narrow the peer range.")
		if f.Origin == evidence.Server && f.Code == evidence.CodeNoModule {
			d.Fix = `ship the file, or list the module in "dependencies". The server runs outside Pi, so Pi supplies no module to it.`
		}
		if f.Code == evidence.CodeTooEarly {
			d.Fix = "begin that work in a session_start hook. Pi binds its actions only after the extensions have loaded."
		}
		found = append(found, softenThrow(f, d.about(f.Name)))
	}
	return append(found, breaches(r, map[string]wording{evidence.FailsTogether: {
		message: "{source} fails when the model calls it twice in one reply, and not when the calls come in turn. Pi runs such calls at once.",
		fix:     `give the tool executionMode: "sequential", or let its calls overlap.`, detail: "{value}", severity: report.Warning,
	}})...)
}

// describeThrow returns "" for a fault of another kind.
func describeThrow(f fault) string {
	switch {
	case f.IsFatal(), f.Went == evidence.Noticed, f.Code == evidence.CodeWideLine, f.Code == evidence.CodeBusy, f.Origin == evidence.Stream:
		return ""
	case f.Went == evidence.Shown && f.Origin != evidence.Server:
		return fmt.Sprintf("%s reported a fault in its code: %s", capitalized(cmp.Or(f.source(), "the package")), f.Message)
	}
	switch f.Origin {
	case evidence.Hook:
		return fmt.Sprintf("The %s hook threw: %s", f.Name, f.Message)
	case evidence.Command:
		return fmt.Sprintf("The command /%s threw: %s", f.Name, f.Message)
	case evidence.Shortcut, evidence.Action:
		return fmt.Sprintf("The %s %s threw: %s", f.Origin, f.Name, f.Message)
	case evidence.ToolCall:
		// Such a value differs on each Pi, and the fault is one.
		if f.use != nil && repeatHas(f, savesResult) {
			return fmt.Sprintf("The tool %s threw when called with a value from an earlier result: %s", f.Name, f.Message)
		}
		return fmt.Sprintf("The tool %s threw when called with %s: %s", f.Name, f.Arguments, f.Message)
	case evidence.RenderCall, evidence.RenderResult:
		return fmt.Sprintf("%s of the tool %s threw, so Pi draws plain text in its place: %s", f.Origin, f.Name, f.Message)
	case evidence.Renderer:
		return fmt.Sprintf("The renderer of %s threw, so Pi draws plain text or nothing in its place: %s", f.Name, f.Message)
	case evidence.Panel:
		return fmt.Sprintf("The panel %s cannot be shown: %s", f.Name, f.Message)
	case evidence.Server:
		return fmt.Sprintf("The MCP server %s died: %s", f.Name, f.Message)
	}
	return ""
}

func savesResult(step scenario.Step) bool {
	return slices.ContainsFunc(step.Model, func(r scenario.Reply) bool { return len(r.Calls) > 0 && r.Calls[0].Save != nil })
}

// softenThrow makes a warning of an error that most users would not meet.
func softenThrow(f fault, d Diagnostic) Diagnostic {
	switch {
	case len(f.trace.Effects.Hosts) > 0 && f.trace.Intent == scenario.Valid && f.scenario == 0 && !isBug(f.Error):
		d.Fix = "catch the failure of the request, which the sandbox refused, or allow its host in piverify.yaml."
	case f.Origin == evidence.RenderResult && f.CallFailed:
		d.Fix = "allow for a call that failed, whose details are an empty object: test the member that you read, or isError."
	case f.Origin == evidence.RenderCall && f.CallFailed && !isBug(f.Error):
		d.Fix = "draw the arguments as they are, and leave it to the tool to refuse them."
	default:
		return d
	}
	return d.asWarning()
}
