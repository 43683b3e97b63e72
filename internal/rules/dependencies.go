package rules

import (
	"maps"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
)

// dependencyFields are the fields of package.json that an install acts on.
var dependencyFields = []string{"dependencies", "optionalDependencies", "peerDependencies"}

// optionalModules returns the packages that, by the manifest, users may lack.
func optionalModules(p *evidence.Package) []string {
	optional := slices.Collect(maps.Keys(p.Manifest.Table("optionalDependencies")))
	for name, meta := range p.Manifest.Get("peerDependenciesMeta").Map() {
		if meta.Get("optional").Bool() {
			optional = append(optional, name)
		}
	}
	return optional
}

func siblingsIn(p *evidence.Package, state evidence.SiblingState) []evidence.Sibling {
	return slices.DeleteFunc(slices.Clone(p.Siblings), func(s evidence.Sibling) bool { return s.State != state })
}

// aboutSibling places a diagnostic at the line that leads to a sibling.
func aboutSibling(s evidence.Sibling, message, fix string) Diagnostic {
	d := diagnostic(message, fix).about(s.Name).at(evidence.ManifestFile, s.Line)
	d.Detail, d.Halted = s.Detail, s.Blocks()
	return d
}

func through(s evidence.Sibling) string {
	if s.Through == "" {
		return ""
	}
	return " (through " + s.Through + ")"
}
