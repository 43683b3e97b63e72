package sibling

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/pack"
)

// A need is one dependency on a sibling.
type need struct {
	member     *workspace.Member
	field, key string
	versions   string
	parent     *need // nil when the verified package has the dependency itself
}

func (n *need) first() *need {
	if n.parent == nil {
		return n
	}
	return n.parent.first()
}

// required is false where npm, or a newer Pi, installs the package without it.
func (n *need) required() bool {
	return n.field == "dependencies" && (n.parent == nil || n.parent.required())
}

// needsOf lists the dependencies that npm would fetch from a registry under a sibling's name.
func needsOf(manifest *pack.Manifest, siblings *workspace.Workspace) []need {
	var needs []need
	add := func(field string, specs map[string]string) {
		for _, key := range slices.Sorted(maps.Keys(specs)) {
			name, versions := key, specs[key]
			if alias, aliased := strings.CutPrefix(versions, "npm:"); aliased {
				name, versions = pack.SplitSpec(alias)
			}
			_, optional := manifest.OptionalDependencies[key]
			if m := siblings.Named(name); m != nil && !npm.Bundles(gjson.ParseBytes(manifest.Raw), key) && (field != "dependencies" || !optional) {
				needs = append(needs, need{member: m, field: field, key: key, versions: versions})
			}
		}
	}
	add("dependencies", manifest.Dependencies)
	add("optionalDependencies", manifest.OptionalDependencies)
	add("peerDependencies", manifest.PeerDependencies)
	return needs
}
