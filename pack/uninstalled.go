package pack

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
)

var (
	// missingProgram has the ways in which sh, zsh, bun, cmd.exe and Node name a program that is not there.
	missingProgram = regexp.MustCompile(`(?m)command not found: (\S+)|sh: (?:(?:line )?\d+: )?([^\s:]+): (?:command )?not found|` +
		`'([^']+)' is not recognized as an internal or external command|Command "([^"]+)" not found|spawn(?:Sync)? (\S+) ENOENT|` +
		`(node_modules/\.bin/\S+): No such file|This is not the (tsc) command`)
	// missingModule matches a line in which Node, a compiler or a bundler says that it lacks a module.
	missingModule = regexp.MustCompile(`(?i).*(cannot find|could not (find|resolve)|can't resolve|failed to resolve|error TS\d+: File '.*' not found).*`)
)

// lackedProgram returns the name of the program that a script did not find on PATH, or "".
func lackedProgram(output string) string {
	match := missingProgram.FindStringSubmatch(output)
	if match == nil {
		return ""
	}
	program := strings.Join(match[1:], "")
	if _, name, found := strings.Cut(program, "node_modules/.bin/"); found {
		return name
	}
	if strings.ContainsAny(program, `/\`) {
		return ""
	}
	return program
}

// lackedDependency returns the module or program that a failed script lacked and
// that an install would bring, or "". One that nothing declares is the package's fault.
func (p packing) lackedDependency(output string) string {
	manifests := []*Manifest{p.manifest}
	if p.Root != "" {
		if root, _, _ := ReadManifest(p.Root); root != nil {
			manifests = append(manifests, root)
		}
	}
	program, complaints := lackedProgram(output), strings.Join(missingModule.FindAllString(output, -1), "\n")
	for _, m := range manifests {
		for _, declared := range []map[string]string{m.DevDependencies, m.Dependencies, m.PeerDependencies} {
			for _, name := range slices.Sorted(maps.Keys(declared)) {
				switch _, forDevelopment := m.DevDependencies[name]; {
				case isInstalled(p.dir, name):
				case namesModule(complaints, name):
					return name
				case program != "" && (forDevelopment || program == name): // only an installed package tells which programs it has
					return program
				}
			}
		}
	}
	return ""
}

func namesModule(text, name string) bool {
	names := regexp.QuoteMeta(name) + "|" + regexp.QuoteMeta(strings.TrimPrefix(name, "@types/"))
	return regexp.MustCompile(`(['"]|node_modules[/\\])(` + names + `)['"/\\:]`).MatchString(text)
}

// isInstalled looks where Node would. Yarn's Plug'n'Play has one file for all dependencies.
func isInstalled(dir, name string) bool {
	for ; ; dir = filepath.Dir(dir) {
		if fsx.Exists(filepath.Join(dir, "node_modules", name)) || fsx.Exists(filepath.Join(dir, ".pnp.cjs")) {
			return true
		}
		if dir == filepath.Dir(dir) {
			return false
		}
	}
}
