// Package readme finds the `pi install` commands in a README, and reads their
// sources as Pi does.
package readme

import (
	"regexp"
	"strings"
)

var readmeName = regexp.MustCompile(`(?i)^readme([._-][^/]*)?$`)

// Is reports whether a path in a package is its README, or a translation of it.
func Is(file string) bool { return readmeName.MatchString(file) }

// A Route is the way in which Pi installs a source.
type Route int

// The routes. Pi takes whatever it does not recognise for a Path.
const (
	Path Route = iota
	NPM
	Git
)

// An Install is one `pi install` command.
type Install struct {
	Line   int
	Source string
	// AfterClone says that its section first clones a repository, so that a bare name may be that folder.
	AfterClone bool
}

var (
	command = regexp.MustCompile(`(?:^|[^\w@/.-])pi +install(?: +--?[a-z-]+)* +["']?([\w@./~$<][\w@./~$<>:#+^=%{}\\-]*)`)
	comment = regexp.MustCompile(`(?s)<!--.*?-->`)
	fence   = regexp.MustCompile("^\\s*(```|~~~)")
	// counterexample matches a line that shows a command in order to warn against it.
	counterexample = regexp.MustCompile(`(?i)\b(not|never|don['’]t|instead of)( use| run)?\W+pi +install|[❌✗]|# *(wrong|fails)\b`)
)

// Installs returns the commands that a README tells its reader to run, in order.
func Installs(text string) []Install {
	text = comment.ReplaceAllStringFunc(text, func(hidden string) string { return strings.Repeat("\n", strings.Count(hidden, "\n")) })
	var installs []Install
	fenced, cloned := false, false
	for i, line := range strings.Split(text, "\n") {
		fenced = fenced != fence.MatchString(line)
		heading := !fenced && strings.HasPrefix(line, "#")
		cloned = cloned && !heading || strings.Contains(line, "git clone") || strings.Contains(line, "gh repo clone")
		matches := command.FindAllStringSubmatch(line, -1)
		if matches == nil || counterexample.MatchString(line) {
			continue
		}
		for _, match := range matches {
			source, _, _ := strings.Cut(match[1], "</") // as in <code>…</code>
			installs = append(installs, Install{Line: i + 1, Source: source, AfterClone: cloned})
		}
	}
	return installs
}

var gitSource = regexp.MustCompile(`^(git:|(https?|ssh)://)`)

// Route returns what Pi makes of the source.
func (i Install) Route() Route {
	switch {
	case strings.HasPrefix(i.Source, "npm:"):
		return NPM
	case gitSource.MatchString(i.Source):
		return Git
	}
	return Path
}
