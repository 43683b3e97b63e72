package rules

import (
	"cmp"
	"regexp"

	"github.com/piverify/piverify/internal/evidence"
)

// pluginFixes are by the code of the error.
var pluginFixes = map[string]string{
	evidence.CodeNoService:  "correct the name in `inject`. For a service that another plugin may provide, use ctx.inject([…], …) or ctx.get().",
	evidence.CodeNotGiven:   "add the service to `inject`.",
	evidence.CodeBadConfig:  "give what Config requires under plugin.config in piverify.yaml, or give it a default.",
	evidence.CodeTooLate:    "register every tool in apply, in a plugin that does not inject piRuntime.",
	evidence.CodeConflict:   "rename one of the two.",
	evidence.CodeBuiltInUse: "rename the tool.",
	evidence.CodeNoPlugin:   "export by default an object with an apply function.",
	evidence.CodeNoModule:   "ship the file (see `files` in package.json), or list the module in dependencies or peerDependencies.",
}

var injected = regexp.MustCompile(`\binject\b`)

// pluginFailure returns the diagnostic of a fault that keeps a Cordis plugin from being mounted.
func pluginFailure(r run, f fault) (Diagnostic, bool) {
	if r.Profile.LoadedByPi() || f.Origin != evidence.Load && f.Origin != evidence.Reload && f.Origin != evidence.Mount {
		return Diagnostic{}, false
	}
	d := fromFault(r, f, r.Profile.MountedBy+" cannot mount the plugin: "+f.Message, cmp.Or(pluginFixes[f.Code], "correct the code there."))
	switch {
	case !r.Ships(d.File):
		d = d.at(evidence.ManifestFile, max(r.ManifestLine("exports"), r.ManifestLine("main")))
	case d.Line == 0 && f.Code == evidence.CodeNoService:
		d.Line = lineOf(r.Text[d.File], injected)
	}
	return d, true
}

// pluginFailuresIn returns the effects of the faults that are placed in a file of a plugin.
func pluginFailuresIn(p *evidence.Package, file string) (effects []Effect) {
	for _, r := range p.Runs {
		effects = append(effects, effectsOf(run{Package: p, Run: r}, func(f fault) bool { return !p.Profile.LoadedByPi() && f.File == file })...)
	}
	return effects
}
