package render

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/report"
)

// reruns returns, for each failed package, the command that repeats its failure.
func reruns(r *report.Report, opts Options) []string {
	var commands []string
	for _, p := range r.Packages {
		if p.Status != report.Failed {
			continue
		}
		words := []string{"piverify"}
		if target := cmp.Or(p.Target, p.Dir, "."); target != "." {
			words = append(words, ShellQuote(target))
		}
		if versions := failingVersions(p, r.Strict); len(versions) > 0 {
			words = append(words, "--pi", ShellQuote(strings.Join(versions, ",")))
		}
		if opts.RerunFlags != "" {
			words = append(words, opts.RerunFlags)
		}
		commands = append(commands, Plain(strings.Join(words, " ")))
	}
	return commands
}

// failingVersions returns a few versions that between them show every fault
// that fails the package, preferring the newest that is not advisory.
func failingVersions(p report.Package, strict bool) []string {
	var chosen []string
	for _, f := range p.Findings {
		if !f.Fails(strict) || slices.ContainsFunc(f.Pi, func(v string) bool { return slices.Contains(chosen, v) }) {
			continue
		}
		for _, run := range slices.Backward(p.Runs) {
			if !run.Advisory && slices.Contains(f.Pi, run.Pi) {
				chosen = append(chosen, run.Pi)
				break
			}
		}
	}
	return chosen
}

var shellWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// ShellQuote returns word as a POSIX shell must be given it.
func ShellQuote(word string) string {
	if shellWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
