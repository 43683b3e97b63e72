package rules

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/syntax"
)

// whyAbsent explains a path that the tarball lacks. The cause completes a sentence about it.
func whyAbsent(p *evidence.Package, name string) (cause, fix string) {
	if shipped := spelling(p, name); shipped != "" {
		return "is spelt " + shipped + " in the tarball, and letter case matters on Linux", "write it as " + shipped + "."
	}
	switch authored := p.Checkout.Has(name); {
	case authored && p.FromGit:
		return "is in the checkout but not committed", "commit " + name + "."
	case authored && isBehindLink(p.Checkout, name):
		return "is a symbolic link in the checkout, and npm packs no links", "replace the link with a copy, or copy it in a prepack script."
	case authored && p.Checkout[name].Empty:
		return "is an empty folder, which npm does not pack", "put its files in " + name + ", or stop naming it."
	case authored:
		return "is in the checkout but not in the tarball",
			"add " + name + ` to "files" in package.json, and check that no .npmignore or .gitignore leaves it out.`
	case compiledForm(p, name) != "":
		return "ships only compiled, as " + compiledForm(p, name), "name the compiled file, or ship the source too."
	case p.Checkout != nil && buildCommand.MatchString(p.Manifest.Table("scripts")["prepublishOnly"]):
		return "is not in the tarball; the package builds in prepublishOnly, which packing does not run",
			"move the build to a prepack script, or build before you run piverify."
	}
	return "is not in the tarball", "correct the path, or build the file in a prepack script."
}

// compiledForm returns the JavaScript that ships in place of a TypeScript file: beside it, or in a build folder. Otherwise it returns "".
func compiledForm(p *evidence.Package, name string) string {
	if !syntax.IsTypeScript(name) || strings.HasSuffix(stem(name), ".d") {
		return ""
	}
	stems := []string{stem(name)}
	for _, folder := range []string{"dist", "build", "lib", "out"} {
		stems = append(stems, path.Join(folder, stem(name)), path.Join(folder, strings.TrimPrefix(stem(name), "src/")))
	}
	for _, stem := range stems {
		for _, extension := range []string{".js", ".mjs", ".cjs"} {
			if p.Ships(stem + extension) {
				return stem + extension
			}
		}
	}
	return ""
}

var buildCommand = regexp.MustCompile(`(?i)build|compile|bundle|generate|tsc|tsup|tsdown|rollup|vite\b|webpack|babel|swc|\bmake\b|\bcp\b|\bnode\b`)

func isBehindLink(tree evidence.Tree, name string) bool {
	return name != "." && (tree[name].Link || isBehindLink(tree, path.Dir(name)))
}

// spelling returns a file or folder as the tarball spells it, whatever its letter case, or "".
func spelling(p *evidence.Package, name string) string {
	for _, file := range p.Files {
		if len(file) >= len(name) && strings.EqualFold(file[:len(name)], name) && (len(file) == len(name) || file[len(name)] == '/') {
			return file[:len(name)]
		}
	}
	return ""
}

// incidental matches the files that are shipped as samples or tests rather than to be used.
var incidental = regexp.MustCompile(`(^|/)(\.[^/]+|node_modules|tests?|__tests__|__mocks__|specs?|fixtures?|__fixtures__|testdata|examples?|samples?|docs?)/|\.(test|spec|d)\.[cm]?[jt]sx?$`)

// isDocument reports whether a file is a README, a LICENSE, a hidden file or the like.
func isDocument(file string) bool {
	name := path.Base(stem(file))
	return name != "SKILL" && name == strings.ToUpper(name) || strings.EqualFold(name, "readme") || strings.HasPrefix(path.Base(file), ".")
}

func stem(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }

// lineOf returns the line where a pattern first matches, or 0.
func lineOf(text string, pattern *regexp.Regexp) int {
	if match := pattern.FindStringIndex(text); match != nil {
		return 1 + strings.Count(text[:match[1]], "\n")
	}
	return 0
}

func hasWord(text, word string) bool {
	return strings.Contains(text, word) && regexp.MustCompile(`(^|[^\w$-])`+regexp.QuoteMeta(word)+`($|[^\w$-])`).MatchString(text)
}

// declarations are the ways in which a NAME is written where it is taken.
var declarations = map[string]string{
	evidence.Tools:         `\bname\s*:\s*["'\x60]NAME["'\x60]`,
	evidence.Commands:      `registerCommand\(\s*["'\x60]NAME["'\x60]`,
	evidence.Flags:         `registerFlag\(\s*["'\x60]NAME["'\x60]`,
	evidence.Shortcuts:     `registerShortcut\(\s*(["'\x60]NAME["'\x60]|[^"'\x60\s])`,
	evidence.Hooks:         `\bon\(\s*["'\x60]NAME["'\x60]`,
	evidence.Skills:        `(?m)^name:`,
	evidence.Providers:     `registerProvider\(\s*(["'\x60]NAME["'\x60]|[^"'\x60\s])`,
	evidence.VirtualModels: `registerVirtualModel\b`,
	evidence.MCPServers:    `registerMcpServer\(\s*(["'\x60]NAME["'\x60]|[^"'\x60\s])`,
}

// declaration returns the place where a name is taken or, if that is not written out, the file that Pi gave.
func declaration(r run, c evidence.Claim) (file string, line int) {
	pattern, err := regexp.Compile(strings.Replace(declarations[c.Kind], "NAME", regexp.QuoteMeta(c.Name), 1))
	if err != nil || declarations[c.Kind] == "" {
		return c.File, 0
	}
	for _, file := range append([]string{c.File}, slices.Sorted(maps.Keys(r.Imports.Files))...) {
		if file != c.File && (c.Kind == evidence.Skills || r.Loaded.Has(evidence.Extensions, file)) {
			continue
		}
		if line := lineOf(r.Text[file], pattern); line > 0 {
			return file, line
		}
	}
	return c.File, 0
}

// matches returns the places in the code that Pi can load where a pattern matches.
func matches(r run, pattern *regexp.Regexp) (places []evidence.Place) {
	for _, file := range slices.Sorted(maps.Keys(r.Imports.Files)) {
		for _, at := range pattern.FindAllStringIndex(r.Text[file], -1) {
			places = append(places, evidence.Place{File: file, Line: 1 + strings.Count(r.Text[file][:at[1]], "\n")})
		}
	}
	return places
}
