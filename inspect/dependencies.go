package inspect

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/piverify/piverify/report"
	"github.com/tidwall/gjson"
)

// localDependencies finds the dependencies that only the author's checkout can satisfy.
func (in *Inspector) localDependencies() []report.Finding {
	manifest := in.pkg.Tarball.Manifest
	var findings []report.Finding
	for _, section := range []struct {
		key   string
		specs map[string]string
	}{
		{"dependencies", manifest.Dependencies},
		{"optionalDependencies", manifest.OptionalDependencies},
		{"peerDependencies", manifest.PeerDependencies},
	} {
		for _, name := range slices.Sorted(maps.Keys(section.specs)) {
			if cause, fix := in.whyLocal(name, section.specs[name]); cause != "" {
				message := fmt.Sprintf("The packed manifest asks for %s as %q, %s.", name, section.specs[name], cause)
				findings = append(findings, about(name, report.LocalDependency.Finding(message, fix).At(manifestFile, in.layout.line(section.key, name))))
			}
		}
	}
	return findings
}

// whyLocal says why users cannot install a dependency; the cause is "" if they can.
func (in *Inspector) whyLocal(name, spec string) (cause, fix string) {
	protocol, target, found := strings.Cut(spec, ":")
	if !found {
		target = spec
	}
	isPath := protocol == "file" || protocol == "git+file" || strings.HasPrefix(spec, ".") || path.IsAbs(spec) || absolutePath.MatchString(spec)
	switch {
	case found && (protocol == "workspace" || protocol == "catalog"):
		return "which npm cannot install", "pack and publish with pnpm, yarn or bun, which rewrite it, or give a version range."
	case found && slices.Contains([]string{"link", "portal", "patch"}, protocol):
		return "which npm cannot install", "publish " + name + " and give a version range, or bundle it."
	case !isPath || in.pkg.shipsAny("node_modules/"+name):
		return "", ""
	case !inside(target) || absolutePath.MatchString(target) || absolutePath.MatchString(spec):
		return "a path outside the package that users will not have", "publish " + name + " and give a version range, or bundle it."
	case !in.pkg.shipsAny(path.Clean(target)):
		cause, fix = in.pkg.whyAbsent(path.Clean(target))
		return "which " + cause, fix
	}
	return "", ""
}

// hostDependencies finds the dependencies that this Pi supplies itself.
func (in *Inspector) hostDependencies(supplied map[string][]string) []report.Finding {
	manifest := in.pkg.Tarball.Manifest
	var findings []report.Finding
	for _, name := range slices.Sorted(maps.Keys(manifest.Dependencies)) {
		if _, ok := supplied[name]; ok {
			findings = append(findings, about(name, report.HostDependency.Finding(
				name+` is in "dependencies", but Pi supplies it. Every user downloads a second copy, which can differ from the one that Pi runs.`,
				`move it to "peerDependencies" with the range "*".`,
			).At(manifestFile, in.layout.line("dependencies", name))))
		}
	}
	return findings
}

// optionalModules returns the packages that, by the manifest, users may lack.
func (in *Inspector) optionalModules() map[string]bool {
	manifest := in.pkg.Tarball.Manifest
	optional := map[string]bool{}
	for name := range manifest.OptionalDependencies {
		optional[name] = true
	}
	for name, meta := range gjson.GetBytes(manifest.Raw, "peerDependenciesMeta").Map() {
		if meta.Get("optional").Bool() {
			optional[name] = true
		}
	}
	return optional
}
