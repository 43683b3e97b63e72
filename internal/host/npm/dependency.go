package npm

import (
	"regexp"
	"slices"

	"github.com/tidwall/gjson"
)

// link matches a URL, a Git host's prefix, Git's own user@host:path, and GitHub's owner/repository.
var link = regexp.MustCompile(`^(?:(?:https?|git|git\+\w+|github|gitlab|bitbucket|gist|sourcehut):|[^@:/]+@[^:/]+\.[^:/]+:|\w[\w.-]*/[\w.-]+(?:#.*)?$)`)

// IsLink reports whether a dependency's spec names a Git repository or a tarball's URL.
func IsLink(spec string) bool { return link.MatchString(spec) }

// Bundles reports whether a package.json says that its tarball holds the dependency.
func Bundles(manifest gjson.Result, name string) bool {
	for _, list := range []gjson.Result{manifest.Get("bundleDependencies"), manifest.Get("bundledDependencies")} {
		if list.Type == gjson.True || slices.ContainsFunc(list.Array(), func(item gjson.Result) bool { return item.Str == name }) {
			return true
		}
	}
	return false
}
