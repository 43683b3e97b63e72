package rules

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/scripts"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "stale-build", Severity: report.Warning,
			Summary: "`npm publish` would build something other than what was verified.",
			Explanation: "Publishing runs `prepublishOnly`, and packing does not. When only that script builds what ships, piverify verified " +
				"whatever the last build left behind. The scripts are read, not run: a build is known by its program or its name.",
			Example: `"files": ["dist"], "scripts": {"prepublishOnly": "tsc"}`,
			Fix:     "Move the build to `prepack`, or call piverify from `prepublishOnly` after the build.",
		},
		Needs: []evidence.Kind{evidence.OfTarball, evidence.OfCheckout},
		Check: checkBuildIsPacked,
	})
}

func checkBuildIsPacked(p *evidence.Package) []Diagnostic {
	for _, build := range publishOnlyBuilds(p) {
		file := shippedOutput(p, build)
		if file == "" {
			continue
		}
		message := fmt.Sprintf("Only prepublishOnly runs `%s`, and packing does not. %s was verified as the last build left it, and publishing will build it again.", build, file)
		if p.Publishing {
			message = fmt.Sprintf("prepublishOnly runs `%s` after piverify, so the %s that was verified is not the one that will be published.", build, file)
		}
		fix := "move the build to a prepack script, or call piverify from prepublishOnly after it."
		return []Diagnostic{diagnostic(message, fix).at(evidence.ManifestFile, p.ManifestLine("scripts", "prepublishOnly"))}
	}
	return nil
}

// publishOnlyBuilds returns the builds that publishing will run and that did not run before the tarball was made.
func publishOnlyBuilds(p *evidence.Package) []scripts.Command {
	if p.Checkout == nil || p.FromGit {
		return nil
	}
	table := p.Manifest.Table("scripts")
	if authored, found := p.Authored[evidence.ManifestFile]; found {
		table = evidence.Manifest(authored).Table("scripts") // pnpm drops prepublishOnly from the one that it packs.
	}
	pending := scripts.Of(table, "prepublishOnly")
	if p.Publishing {
		self := slices.IndexFunc(pending, func(c scripts.Command) bool { return strings.Contains(c.String(), "piverify") })
		if self < 0 {
			return nil
		}
		pending = pending[self+1:]
	}
	packed := slices.Concat(scripts.Of(table, "prepack", "prepare"), scripts.Commands(table, p.PackCommand))
	packingBuilds := slices.ContainsFunc(packed, func(c scripts.Command) bool { return isBuild(c) && len(namedOutputs(c)) == 0 })
	return slices.DeleteFunc(pending, func(c scripts.Command) bool {
		repeated := slices.ContainsFunc(packed, func(other scripts.Command) bool { return other.String() == c.String() })
		// Beside a build that packing runs, a bare `tsc` is most likely a check of types.
		return !isBuild(c) || repeated || packingBuilds && len(namedOutputs(c)) == 0
	})
}

var (
	buildProgram = regexp.MustCompile(`^(tsc|tsgo|tsup|tsdown|esbuild|rollup|rolldown|webpack|parcel|babel|swc|ncc|unbuild|bunchee|pkgroll|tshy|make)$`)
	buildWord    = regexp.MustCompile(`(?i)(^|[^a-z])(pre|post|re|es)?(build|bundle|compile|generate|transpile)([^a-z]|$)`)
	checkWord    = regexp.MustCompile(`(?i)^--(noEmit|emitDeclarationOnly|check|dry-run)$|^(typecheck|check|lint|test)(:|$)|:(check|types)$`)
	// readsOnly matches the programs that may well be given a build's folder, or stand in a build script, and write nothing that ships.
	readsOnly  = regexp.MustCompile(`^(rm|rimraf|mkdir|cd|echo|test|ls|chmod|git|eslint|biome|prettier|publint|attw|vitest|jest|mocha|piverify)$`)
	outputFlag = regexp.MustCompile(`^--(?i:out-?(dir|file))(=|$)`)
	builtFile  = regexp.MustCompile(`(^|/)(dist|build|out|generated)/|[.-](bundle|generated|gen)\.`)
)

func isBuild(c scripts.Command) bool {
	switch program := path.Base(c.Words[0]); {
	case len(namedOutputs(c)) > 0:
		return true
	case readsOnly.MatchString(program), checkWord.MatchString(c.Script), slices.ContainsFunc(c.Words[1:], checkWord.MatchString):
		return false
	default:
		return buildProgram.MatchString(program) || buildWord.MatchString(c.Script) || slices.ContainsFunc(c.Words, buildWord.MatchString)
	}
}

// namedOutputs returns the files and folders that a command says it writes.
func namedOutputs(c scripts.Command) []string {
	outputs, last := slices.Clone(c.Outputs), len(c.Words)-1
	if last > 1 && slices.Contains([]string{"cp", "mv", "rsync", "cpy", "copyfiles"}, c.Words[0]) {
		target := c.Words[last]
		if path.Clean(target) == "." {
			target = path.Base(c.Words[last-1])
		}
		outputs = append(outputs, target)
	}
	for i, word := range c.Words {
		if flag := outputFlag.FindString(word); strings.HasSuffix(flag, "=") {
			outputs = append(outputs, word[len(flag):])
		} else if flag != "" && i < last {
			outputs = append(outputs, c.Words[i+1])
		}
	}
	return outputs
}

// shippedOutput returns a shipped file that the build is likely to write, or "".
func shippedOutput(p *evidence.Package, build scripts.Command) string {
	outputs := namedOutputs(build)
	sources := map[string]bool{}
	for file := range p.Checkout {
		if ext := path.Ext(file); ext == ".ts" || ext == ".mts" || ext == ".tsx" {
			sources[path.Base(stem(file))] = true
		}
	}
	for _, file := range p.Files {
		written := slices.ContainsFunc(outputs, func(output string) bool {
			return path.Clean(output) == file || evidence.Below(path.Clean(output), file)
		})
		if len(outputs) == 0 {
			written = builtFile.MatchString(file) || slices.Contains([]string{".js", ".mjs", ".cjs"}, path.Ext(file)) && sources[path.Base(stem(file))]
		}
		if written && !isDocument(file) && !incidental.MatchString(file) {
			return file
		}
	}
	return ""
}
