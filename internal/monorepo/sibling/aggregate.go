package sibling

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// maxSource is the size of the largest file that is searched for imports.
const maxSource = 4 << 20

// LoadGroups returns the groups of two or more packages that users might install
// side by side: all that are no aggregate, and each aggregate with those of
// them that it does not hold.
func LoadGroups[T any](packages []T, describe func(T) Sibling) [][]T {
	var plain, aggregates []T
	for _, p := range packages {
		if slices.ContainsFunc(packages, func(other T) bool { return describe(p).holds(describe(other)) }) {
			aggregates = append(aggregates, p)
		} else {
			plain = append(plain, p)
		}
	}
	groups := [][]T{plain}
	for _, aggregate := range aggregates {
		others := slices.DeleteFunc(slices.Clone(plain), func(p T) bool {
			return holdsThrough(describe(aggregate), describe(p), aggregates, describe)
		})
		groups = append(groups, append(others, aggregate))
	}
	return slices.DeleteFunc(groups, func(group []T) bool { return len(group) < 2 })
}

// holdsThrough is holds for an aggregate of aggregates.
func holdsThrough[T any](outer, inner Sibling, aggregates []T, describe func(T) Sibling) bool {
	reached := []Sibling{outer}
	for i := 0; i < len(reached); i++ {
		if reached[i].holds(inner) {
			return true
		}
		for _, a := range aggregates {
			if next := describe(a); !slices.Contains(reached, next) && reached[i].holds(next) {
				reached = append(reached, next)
			}
		}
	}
	return false
}

// holds reports whether installing s gives users the other's resources too.
func (s Sibling) holds(other Sibling) bool {
	if s.Member == other.Member {
		return false
	}
	if s.Member.Dir != "" && fsx.Within(s.Member.Dir, other.Member.Dir) {
		inside, _ := filepath.Rel(s.Member.Dir, other.Member.Dir)
		prefix := filepath.ToSlash(inside) + "/"
		if slices.ContainsFunc(s.Tarball.Files, func(file string) bool { return strings.HasPrefix(file, prefix) }) {
			return true
		}
	}
	m, name := s.Tarball.Manifest, other.Tarball.Manifest.Name
	if m.Dependencies[name]+m.OptionalDependencies[name]+m.PeerDependencies[name] == "" {
		return false
	}
	return listsDependency(gjson.GetBytes(m.Raw, "pi").Raw, name) || s.importsFactory(name)
}

// listsDependency looks for a path through the dependency, or a glob over all of them or over its scope.
func listsDependency(piKey, name string) bool {
	scope, _, _ := strings.Cut(name, "/")
	pattern := `(node_modules|\.\.)/(` + regexp.QuoteMeta(name) + `["/]|(` + regexp.QuoteMeta(scope) + `/)?[^/"]*[*{])`
	return regexp.MustCompile(pattern).MatchString(piKey)
}

// importsFactory looks for a use of the package's default export, which is its extension.
func (s Sibling) importsFactory(name string) bool {
	statement := regexp.MustCompile(`(import\s+[\w$]+\s*(,\s*\{[^}]*\})?|\{[^}]*\bdefault\b[^}]*\})\s*from\s*["']` + regexp.QuoteMeta(name) + `["'/]`)
	return slices.ContainsFunc(s.Tarball.Files, func(file string) bool {
		path := filepath.Join(s.Tarball.Dir, filepath.FromSlash(file))
		info, err := os.Stat(path)
		if err != nil || info.Size() > maxSource || !slices.Contains([]string{".ts", ".js", ".mts", ".mjs"}, filepath.Ext(file)) {
			return false
		}
		source, _ := os.ReadFile(path)
		return statement.Match(source)
	})
}
