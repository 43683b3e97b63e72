package pi

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/slicex"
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

var (
	hookOverload = regexp.MustCompile(`\bon\(event: "([^"]+)", handler: ExtensionHandler<\w+(?:, (\w+))?>`)
	// typeHead finds a type's name, and the other type that it stands for or else its members. Those of the first level are indented once.
	typeHead = regexp.MustCompile(`(?m)^export (?:interface|type) (\w+) (?:= (\w+);|.*\{((?:\n(?: .*|\} \| \{))*))`)
	member   = regexp.MustCompile(`(?m)^ {4}(\w+)\??:`)
)

// declaredResults reads, for each event, the keys that Pi reads of what a hook returns.
func declaredResults(packageDir string) map[string][]string {
	text, _ := os.ReadFile(filepath.Join(packageDir, "dist", "core", "extensions", "types.d.ts"))
	aliases, bodies := map[string]string{}, map[string]string{}
	for _, match := range typeHead.FindAllStringSubmatch(string(text), -1) {
		aliases[match[1]], bodies[match[1]] = match[2], match[3]
	}
	results := map[string][]string{}
	for _, match := range hookOverload.FindAllStringSubmatch(string(text), -1) {
		keys := slicex.Map(member.FindAllStringSubmatch(bodies[cmp.Or(aliases[match[2]], match[2])], -1), func(m []string) string { return m[1] })
		// A result whose type is declared elsewhere is not known here.
		if match[2] == "" || len(keys) > 0 {
			results[match[1]] = append([]string{}, keys...)
		}
	}
	return results
}

var (
	commandName = regexp.MustCompile(`\bname: "([\w-]+)"`)
	flagName    = regexp.MustCompile(`\barg === "--([\w-]+)"`)
)

// declaredCommands reads the names of Pi's built-in slash commands.
func declaredCommands(packageDir string) []string {
	return findIn(commandName, filepath.Join(packageDir, "dist", "core", "slash-commands.js"))
}

// declaredFlags reads the names of the flags that Pi takes for itself.
func declaredFlags(packageDir string) []string {
	return findIn(flagName, filepath.Join(packageDir, "dist", "cli", "args.js"))
}

// findIn returns what a pattern captures in a file, which may be missing.
func findIn(pattern *regexp.Regexp, file string) []string {
	text, _ := os.ReadFile(file)
	return slicex.Map(pattern.FindAllSubmatch(text, -1), func(match [][]byte) string { return string(match[1]) })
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
		if strings.HasSuffix(entry.Name(), suffix) {
			found = append(found, findIn(pattern, filepath.Join(dir, entry.Name()))...)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
