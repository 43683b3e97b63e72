package surface

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func compareManifests(old, current evidence.Offer) []report.Change {
	was, is := old.Manifest, current.Manifest
	return slices.Concat(
		compareExports(was, is),
		compareNames(evidence.Bin, programs(was), programs(is), report.Major),
		compareNeeds(old, current),
		compareTables(evidence.InstallScripts, was.InstallScripts(), is.InstallScripts(), report.Patch),
		compareTables(evidence.Dependencies, dependencies(was), dependencies(is), report.Patch),
	)
}

// compareExports takes a subpath for removed only if it can no longer be imported.
func compareExports(old, current evidence.Manifest) []report.Change {
	kept := subpaths(current)
	return slices.DeleteFunc(compareNames(evidence.Exports, subpaths(old), kept, report.Major), func(c report.Change) bool {
		return c.Change == report.Removed && slices.ContainsFunc(kept, func(pattern string) bool {
			prefix, suffix, wild := strings.Cut(pattern, "*")
			return wild && strings.HasPrefix(c.Name, prefix) && strings.HasSuffix(c.Name[len(prefix):], suffix)
		})
	})
}

// subpaths returns what others are meant to import. With no "exports" that is only the main file.
func subpaths(manifest evidence.Manifest) (names []string) {
	exports := manifest.Get("exports")
	for key, target := range exports.Map() {
		if strings.HasPrefix(key, ".") && target.Value() != nil {
			names = append(names, key)
		}
	}
	if names == nil && (exports.Value() != nil || manifest.Get("main").Str != "") {
		return []string{"."}
	}
	return names
}

func programs(manifest evidence.Manifest) []string {
	if manifest.Get("bin").Str != "" {
		return []string{path.Base(manifest.Get("name").Str)}
	}
	return slices.Collect(maps.Keys(manifest.Table("bin")))
}

func isPi(name string) bool { return strings.HasSuffix(name, "/pi-coding-agent") }

func dependencies(manifest evidence.Manifest) map[string]string {
	all := map[string]string{}
	for name, versions := range manifest.Table("peerDependencies") {
		if !isPi(name) {
			all[name] = versions + " (peer)"
		}
	}
	maps.Copy(all, manifest.Table("dependencies"))
	for name, versions := range manifest.Table("optionalDependencies") {
		all[name] = versions + " (optional)"
	}
	return all
}

// compareNeeds takes a newer Pi or Node for a minor change, since neither Pi nor npm holds an install to those ranges.
func compareNeeds(old, current evidence.Offer) (changes []report.Change) {
	compare := func(name, was, is string) {
		if was, is = cmp.Or(was, "*"), cmp.Or(is, "*"); was != is {
			changes = append(changes, changed(evidence.Needs, name, was+" → "+is, report.Minor))
		}
	}
	compare("Pi", piRange(old.Manifest), piRange(current.Manifest))
	if !old.APIPartial && !current.APIPartial {
		compare("Pi's API", floor(old.NeedsPi), floor(current.NeedsPi))
	}
	compare("Node", old.Manifest.Get("engines.node").Str, current.Manifest.Get("engines.node").Str)
	return changes
}

func floor(version string) string {
	if version == "" {
		return ""
	}
	return ">=" + version
}

func piRange(manifest evidence.Manifest) string {
	peers := manifest.Table("peerDependencies")
	for _, name := range slices.Sorted(maps.Keys(peers)) {
		if isPi(name) {
			return peers[name]
		}
	}
	return ""
}

// A size has jumped if the larger is this many times the smaller, and that many bytes more.
const (
	jumpFactor = 1.5
	jumpBytes  = 50_000
)

func compareSizes(old, current int64) []report.Change {
	small, large := min(old, current), max(old, current)
	if small == 0 || large-small < jumpBytes || float64(large) < jumpFactor*float64(small) {
		return nil
	}
	return []report.Change{changed(evidence.Size, "tarball", fmt.Sprintf("%.0f kB → %.0f kB", float64(old)/1e3, float64(current)/1e3), report.Patch)}
}
