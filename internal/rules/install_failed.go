package rules

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "install-failed", Severity: report.Error,
			Summary: "`pi install` failed through the package's fault.",
			Explanation: "The tarball is installed with Pi's own installer, install scripts included. A registry that is down is not this " +
				"rule: that run ends with exit code 3. Under npm 12 the rule also covers a package that does not work because npm " +
				"blocked an install script.",
			Example: `"files": ["index.ts"],
"scripts": {"postinstall": "node setup.js"}`,
			Fix: "Ship what the install scripts need, and depend only on versions that are published.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad},
		CheckRun: checkInstall,
	})
}

func checkInstall(r run) []Diagnostic {
	if r.InstallFault == nil {
		return checkBlockedScripts(r)
	}
	d := Diagnostic{Finding: *r.InstallFault, Halted: true, Effect: installFails}
	d.Line = cmp.Or(d.Line, lineOfEntry(r.Package, d.Name))
	return []Diagnostic{withProgramDenial(r, d, r.InstallFault.Detail)}
}

// checkBlockedScripts takes the place of the errors that come of a script that npm did not run.
func checkBlockedScripts(r run) (found []Diagnostic) {
	blocked := slices.DeleteFunc(slices.Clone(r.Scripts), func(s evidence.InstallScript) bool { return !s.Blocked })
	if len(blocked) == 0 {
		return nil
	}
	for _, broken := range loadErrors(r) {
		script, certain := scriptBehind(r, broken, blocked)
		if !certain {
			continue
		}
		name := cmp.Or(script.Through, script.Name)
		i := slices.IndexFunc(found, func(d Diagnostic) bool { return d.Name == name })
		if i < 0 {
			d := diagnostic(fmt.Sprintf("npm blocked %s, as it does from version 12, and the package does not work without it.", describeScript(script)), scriptFix(script))
			d.Detail = fmt.Sprintf("%s:%d needs %s", broken.File, broken.Line, broken.Name)
			if broken.Name == "" {
				d.Detail = broken.Message
			}
			i, found = len(found), append(found, d.about(name).at(evidence.ManifestFile, lineOfEntry(r.Package, name)))
		}
		found[i].Explains = append(found[i].Explains, broken.Explains...)
		if broken.Effect != (Effect{}) {
			found[i].Explains = append(found[i].Explains, broken.Effect)
		}
	}
	return found
}

var denied = regexp.MustCompile(`EACCES|EPERM|[Pp]ermission denied|[Oo]peration not permitted`)

// withProgramDenial names the sandbox if a program's output, which is all that is seen of it, shows that
// access to a file was refused. A file's own mode gives the same words, so the diagnostic's fix stays.
func withProgramDenial(r run, d Diagnostic, output string) Diagnostic {
	if r.confined && denied.MatchString(output) {
		d.Fix = denialAdvice(evidence.Denial{Kind: "write"}) + " If that is not the cause, " + d.Fix
	}
	return d
}
