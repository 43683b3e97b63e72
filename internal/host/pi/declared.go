package pi

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

var (
	eventOverload = regexp.MustCompile(`\bon\(event: "([^"]+)"`)
	// tableKey finds the keys of the tables by which Pi's loader maps modules.
	tableKey = regexp.MustCompile(`(?m)^\s+"(@?[\w.-]+(?:/[\w.-]+)*)":`)
)

// declaredEvents reads the events that a Pi emits from its type declarations.
func declaredEvents(packageDir string) []string {
	return findAll(eventOverload, packageDir, ".d.ts")
}

var commandName = regexp.MustCompile(`\bname: "([\w-]+)"`)

// declaredCommands reads the names of Pi's built-in slash commands.
func declaredCommands(packageDir string) []string {
	text, _ := os.ReadFile(filepath.Join(packageDir, "dist", "core", "slash-commands.js"))
	var names []string
	for _, match := range commandName.FindAllSubmatch(text, -1) {
		names = append(names, string(match[1]))
	}
	return names
}

// candidateModules lists the specifiers that a Pi might supply. The probe then tries each.
func candidateModules(packageDir string) []string {
	names := findAll(tableKey, packageDir, ".js")
	manifest, _ := os.ReadFile(filepath.Join(packageDir, "package.json"))
	for name := range gjson.GetBytes(manifest, "dependencies").Map() {
		names = append(names, name)
	}
	// A compiled binary has no files to read, so the names known today are always tried too.
	for _, scope := range []string{"@earendil-works/", "@mariozechner/"} {
		for name := range strings.FieldsSeq("pi-coding-agent pi-agent-core pi-tui pi-ai pi-ai/oauth pi-ai/compat pi-ai/models pi-ai/providers/all") {
			names = append(names, scope+name)
		}
	}
	for _, name := range []string{"typebox", "@sinclair/typebox"} {
		names = append(names, name, name+"/value", name+"/compile")
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// findAll returns what pattern captures in the files of Pi's extension system that end in suffix.
func findAll(pattern *regexp.Regexp, packageDir, suffix string) []string {
	if packageDir == "" {
		return nil
	}
	dir := filepath.Join(packageDir, "dist", "core", "extensions")
	entries, _ := os.ReadDir(dir)
	var found []string
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), suffix) {
			continue
		}
		text, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		for _, match := range pattern.FindAllSubmatch(text, -1) {
			found = append(found, string(match[1]))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
