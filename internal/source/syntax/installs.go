package syntax

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tdewolff/parse/v2/js"
)

var (
	startsProgram   = regexp.MustCompile(`(?i)exec|spawn|^run`)
	packageManagers = []string{"npm", "npm.cmd", "pnpm", "pnpm.cmd", "yarn", "yarn.cmd", "bun"}
	installVerbs    = []string{"install", "i", "ci", "add"}
)

// computedWord stands for a part of a command that is not known.
const computedWord = "?"

// findInstall records a call that has a package manager install modules. No file can import what -g installs.
func (a *analysis) findInstall(node js.INode) {
	call, ok := node.(*js.CallExpr)
	if !ok || !startsProgram.MatchString(a.callee(call.X)) {
		return
	}
	words := slices.Concat(a.words(argument(&call.Args, 0), maxDepth), a.words(argument(&call.Args, 1), maxDepth))
	manager := slices.IndexFunc(words, func(word string) bool { return slices.Contains(packageManagers, word) })
	verb := slices.IndexFunc(words, func(word string) bool { return slices.Contains(installVerbs, word) })
	switch {
	case manager < 0 || verb < manager || slices.Contains(words, "-g") || slices.Contains(words, "--global"):
	case slices.ContainsFunc(words[verb+1:], func(word string) bool { return !strings.HasPrefix(word, "-") }):
		a.Installs = InstallsAny
	default:
		a.Installs = max(a.Installs, InstallsDeclared)
	}
}

// words splits a command, or a list of its arguments. Both branches of a choice count.
func (a *analysis) words(e js.IExpr, depth int) (words []string) {
	switch n := bare(e).(type) {
	case nil, *js.ObjectExpr:
		return nil
	case *js.LiteralExpr:
		return strings.Fields(unquote(n.Data))
	case *js.TemplateExpr:
		for _, part := range n.List {
			words = slices.Concat(words, strings.Fields(strings.Trim(string(part.Value), "`${}")), a.words(part.Expr, depth))
		}
		return append(words, strings.Fields(strings.Trim(string(n.Tail), "`}"))...)
	case *js.ArrayExpr:
		for _, item := range n.List {
			words = append(words, a.words(item.Value, depth)...)
		}
		return words
	case *js.CondExpr:
		return append(a.words(n.X, depth), a.words(n.Y, depth)...)
	case *js.BinaryExpr:
		return append(a.words(n.X, depth), a.words(n.Y, depth)...)
	case *js.Var:
		if value := a.values[symbolOf(n)]; value != nil && depth > 0 {
			return a.words(value, depth-1)
		}
	}
	return []string{computedWord}
}
