package rules

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "resource-warning", Severity: report.Warning,
			Summary: "A resource loads with a diagnostic that users will see.",
			Explanation: "The package works, but Pi complains at every start: of a skill's name, of a description that is too long, of a " +
				"README among the skills, or of a command that has the name of one of its own.",
			Example: "---\nname: My Skill\ndescription: Greets people\n---",
			Fix:     "Correct what the warning names.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad},
		CheckRun: checkLoaderWarnings,
	})
}

func checkLoaderWarnings(r run) (found []Diagnostic) {
	if r.Loaded == nil || !r.Loaded.Complete {
		return nil
	}
	for _, remark := range r.Loaded.Remarks {
		kind, file := remark.Kind, remark.File
		dropped := !r.Loaded.Has(kind, file) && slices.Contains(r.Loaded.Found[kind], file) && isMeantAs(r, kind, file)
		// What Pi says of the manifest is the host-dependency rule.
		if dropped || remark.Collision != "" || kind == evidence.Extensions && path.Base(file) == evidence.ManifestFile {
			continue
		}
		fix := "correct what the warning names."
		if kind != evidence.Extensions && !r.Loaded.Has(kind, file) {
			fix = fmt.Sprintf(`if this is no %s, move it or add "!%s" to pi.%s.`, singular(kind), file, kind)
		}
		line := 0
		if field, _, _ := strings.Cut(remark.Message, " "); field == "name" || field == "description" {
			line = lineOf(r.Text[file], regexp.MustCompile(`(?m)^`+field+`:`))
		}
		found = append(found, diagnostic("Pi warns about this file at every start: "+evidence.FirstLine(remark.Message), fix).at(file, line))
	}
	for _, command := range r.Loaded.Of(evidence.Commands) {
		if slices.Contains(r.Host.Commands, command.Name) {
			found = append(found, diagnostic(fmt.Sprintf("Pi has its own /%s. In a terminal it warns of the conflict, and runs its own.", command.Name),
				"rename the command.").about(command.Name).at(declaration(r, command)))
		}
	}
	return found
}
