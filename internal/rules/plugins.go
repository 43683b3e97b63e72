package rules

import (
	"regexp"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
)

// pluginFixes go by the words of Cordis and of the probe's stand-ins. The first that matches counts.
var pluginFixes = []struct{ thrown, fix string }{
	{"stays pending", "correct the name in `inject`. For a service that another plugin may provide, use ctx.inject([…], …) or ctx.get()."},
	{"without inject", "add the service to `inject`."},
	{"invalid config", "give what Config requires under plugin.config in piverify.yaml, or give it a default."},
	{"after the runtime has started", "register every tool in apply, in a plugin that does not inject piRuntime."},
	{"is registered twice", "rename one of the two."},
	{"one of Pi's own", "rename the tool."},
	{"invalid plugin", "export by default an object with an apply function."},
	{"Cannot find", "ship the file (see `files` in package.json), or list the module in dependencies or peerDependencies."},
	{"", "correct the code there."},
}

var injected = regexp.MustCompile(`\binject\b`)

// pluginFailure returns the diagnostic of a fault that keeps a Cordis plugin from being mounted.
func pluginFailure(r run, f fault) (Diagnostic, bool) {
	if !r.Plugin || f.Origin != evidence.Load && f.Origin != evidence.Reload && f.Origin != evidence.Mount {
		return Diagnostic{}, false
	}
	var fix string
	for _, known := range pluginFixes {
		if fix == "" && strings.Contains(f.Message, known.thrown) {
			fix = known.fix
		}
	}
	d := fromFault(r, f, "Pi Harness cannot mount the plugin: "+f.Message, fix)
	switch {
	case !r.Ships(d.File):
		d = d.at(evidence.ManifestFile, max(r.ManifestLine("exports"), r.ManifestLine("main")))
	case d.Line == 0 && strings.Contains(f.Message, "stays pending"):
		d.Line = lineOf(r.Text[d.File], injected)
	}
	return d, true
}

// pluginFailuresIn returns the effects of the faults that are placed in a file of a plugin.
func pluginFailuresIn(p *evidence.Package, file string) (effects []Effect) {
	for _, r := range p.Runs {
		effects = append(effects, effectsOf(run{Package: p, Run: r}, func(f fault) bool { return p.Plugin && f.File == file })...)
	}
	return effects
}
