package installed

import (
	"encoding/json"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/slicex"
)

var (
	unfitForName = regexp.MustCompile(`[^a-z0-9._-]+`)
	// suppliedByPi matches the modules of which a copy on disk is only there for its types.
	suppliedByPi = regexp.MustCompile(`^@(earendil-works|mariozechner)/pi-|^(@sinclair/)?typebox$`)
)

// name returns the item's name on npm, or else one that is made from its path.
func (it item) name() string {
	if name := manifestIn(it.dir).Get("name").Str; name != "" && it.loose == nil {
		return name
	}
	base := filepath.Base(it.source)
	switch {
	case it.loose == nil:
		base = filepath.Base(it.dir)
	case it.loose != nil && it.loose[evidence.Extensions] == nil:
		base = strings.Join(slicex.Filter(evidence.ResourceKinds, func(kind string) bool { return it.loose[kind] != nil }), "-")
	case strings.TrimSuffix(base, filepath.Ext(base)) == "index":
		base = filepath.Base(filepath.Dir(it.source))
	}
	return strings.TrimLeft(unfitForName.ReplaceAllString(strings.ToLower(base), "-"), "._-")
}

// manifest returns the package.json of the item's copy. That has no scripts, since what they made is copied,
// loads what the settings let Pi load, and asks for the versions of its dependencies that the user has.
func (it item) manifest(name string, imported []string) ([]byte, error) {
	own, fields := evidence.Manifest(""), map[string]any{"type": "module"}
	if it.loose == nil && manifestIn(it.dir) != "" {
		own, fields = manifestIn(it.dir), nil
		if err := json.Unmarshal([]byte(own), &fields); err != nil {
			return nil, err
		}
	}
	for _, key := range []string{"scripts", "devDependencies", "workspaces", "publishConfig", "files"} {
		delete(fields, key)
	}
	if fields["name"] = name; fields["version"] == nil {
		fields["version"] = noVersion
	}
	dependencies := own.Table("dependencies")
	for _, module := range slicex.Filter(imported, func(module string) bool {
		return !suppliedByPi.MatchString(module) && it.installedVersion(module) != ""
	}) {
		dependencies[module] = ""
	}
	for module, spec := range dependencies {
		if version := it.installedVersion(module); version != "" && !strings.ContainsAny(spec, ":/") {
			dependencies[module] = version
		}
	}
	if fields["dependencies"] = dependencies; it.loose != nil {
		fields["pi"] = it.loose
	} else if resources := it.resources(own); resources != nil {
		fields["pi"] = resources
	}
	return json.MarshalIndent(fields, "", "  ")
}

const noVersion = "0.0.0"

// installedVersion returns that of the copy of a module which the item's code gets, or "".
func (it item) installedVersion(module string) string {
	from := it.dir
	if entries := it.loose[evidence.Extensions]; len(entries) > 0 {
		from = filepath.Join(it.dir, path.Dir(entries[0]))
	}
	for dir := from; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if version := manifestIn(filepath.Join(dir, "node_modules", module)).Get("version").Str; version != "" {
			return version
		}
	}
	return ""
}

// resources returns what a package's manifest must list for Pi to load what it does for the user, or nil if it does so already.
func (it item) resources(own evidence.Manifest) map[string][]string {
	layout, lists := own.Layout(), map[string][]string{}
	for _, kind := range evidence.ResourceKinds {
		if lists[kind] = texts(own.Get("pi." + kind)); !layout.Explicit && fsx.Exists(filepath.Join(it.dir, kind)) {
			lists[kind] = []string{kind}
		}
	}
	// A local folder that has no resources is itself an extension.
	isBare := slicex.Every(evidence.ResourceKinds, func(kind string) bool { return len(lists[kind]) == 0 })
	if entry := entryOf(it.dir); isBare && entry != "" && it.published == "" && !it.cloned {
		return map[string][]string{evidence.Extensions: {filepath.Base(entry)}}
	}
	if len(it.filters) == 0 {
		return nil
	}
	for kind, patterns := range it.filters {
		chosen := slicex.Filter(patterns, func(pattern string) bool { return !isOverride(pattern) })
		if len(patterns) == 0 || len(chosen) > 0 {
			lists[kind] = slicex.Map(chosen, it.anywhere)
		}
		lists[kind] = slices.Concat(lists[kind], slicex.Filter(patterns, isOverride))
	}
	for kind := range lists {
		lists[kind] = append([]string{}, lists[kind]...)
	}
	return lists
}

// anywhere makes a glob of a filter that is only a file's name, which Pi matches in any folder.
func (it item) anywhere(pattern string) string {
	if strings.Contains(pattern, "/") || fsx.Exists(filepath.Join(it.dir, pattern)) {
		return pattern
	}
	return "**/" + pattern
}
