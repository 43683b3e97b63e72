package inspect

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/piverify/piverify/report"
	"github.com/tidwall/gjson"
)

// missingEntries finds the targets of npm's own fields that are not in the tarball.
func (in *Inspector) missingEntries() []report.Finding {
	if in.pkg.buildsOnInstall() {
		return nil
	}
	// Each path is reported once, and not at all when it is a missing resource too.
	seen := map[string]bool{}
	for _, e := range in.absent {
		seen[e.path()] = true
	}
	manifest := in.pkg.Tarball.Manifest
	var findings []report.Finding
	for _, field := range []string{"main", "exports", "types", "typings", "bin"} {
		eachString(gjson.GetBytes(manifest.Raw, field), []string{field}, func(target string, keys []string) {
			name := path.Clean(target)
			if seen[name] || in.shipsEntry(field, name) {
				return
			}
			seen[name] = true
			cause, fix := in.pkg.whyAbsent(name)
			message := fmt.Sprintf("%q names %s, which %s. Pi does not need it, but whatever imports or runs the package does.", field, target, cause)
			fix = strings.TrimSuffix(fix, ".") + ". If nothing uses it, remove it from the manifest."
			findings = append(findings, about(name, report.EntryMissing.Finding(message, fix).At(manifestFile, in.layout.line(keys...))))
		})
	}
	return findings
}

// eachString visits the strings in a JSON value, with the keys that lead to each.
func eachString(value gjson.Result, keys []string, visit func(string, []string)) {
	switch {
	case value.Type == gjson.String:
		visit(value.Str, keys)
	case value.IsArray():
		for i, item := range value.Array() {
			eachString(item, append(slices.Clip(keys), strconv.Itoa(i)), visit)
		}
	case value.IsObject():
		for key, item := range value.ForEach {
			eachString(item, append(slices.Clip(keys), key.Str), visit)
		}
	}
}

func (in *Inspector) shipsEntry(field, name string) bool {
	if prefix, suffix, isPattern := strings.Cut(name, "*"); isPattern {
		return slices.ContainsFunc(in.pkg.Tarball.Files, func(file string) bool {
			return strings.HasPrefix(file, prefix) && strings.HasSuffix(file, suffix)
		})
	}
	endings := []string{""}
	switch field {
	case "main":
		endings = []string{"", ".js", ".json", ".ts", "/index.js", "/index.ts"}
	case "types", "typings":
		endings = []string{"", ".d.ts", ".ts", "/index.d.ts", "/index.ts"}
	case "exports":
		return in.pkg.shipsAny(name)
	}
	return slices.ContainsFunc(endings, func(ending string) bool { return in.pkg.ships(path.Clean(name + ending)) })
}
