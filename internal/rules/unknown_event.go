package rules

import (
	"fmt"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/apiuse"
	"github.com/piverify/piverify/internal/sys/suggest"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "unknown-event", Severity: report.Warning,
			Summary:     "A hook waits for an event that this Pi never emits.",
			Explanation: "Pi accepts a hook on any name. The events come from each Pi's own type declarations.",
			Example:     `pi.on("session_started", () => {});`,
			Fix:         "Correct the name. If the event is newer than some supported Pi and the package copes, `ignore` it by name.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad},
		CheckRun: checkEventNames,
	})
}

func checkEventNames(r run) (found []Diagnostic) {
	if r.Loaded == nil || len(r.Host.Events) == 0 {
		return nil
	}
	for _, hook := range r.Loaded.Of(evidence.Hooks) {
		if slices.Contains(r.Host.Events, hook.Name) {
			continue
		}
		fix := "remove the hook, or narrow the peer range to the versions that emit the event."
		if meant, ok := suggest.Closest(hook.Name, r.Host.Events); ok && !slices.Contains(r.Loaded.Names(evidence.Hooks), meant) {
			fix = fmt.Sprintf("did you mean %q? If not, %s", meant, fix)
		}
		message := fmt.Sprintf("These Pi versions never emit %q, so the hook never runs.", hook.Name)
		found = append(found, diagnostic(message, changeFix(r, apiuse.Events, hook.Name, fix)).about(hook.Name).at(declaration(r, hook)))
	}
	return found
}
