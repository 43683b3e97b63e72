package render

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

// reruns returns the commands that repeat the failures: one for each failed
// package, but for those whose every fault an earlier command repeats.
func reruns(r *report.Report, opts Options) []string {
	if r.Only != "" || opts.NoCommands {
		return nil
	}
	var commands []string
	d := newDigest(r, false)
	for _, e := range d.packages {
		p := e.Package
		fails := func(f report.Finding) bool { return f.Fails(r.Strict) }
		leads := func(s sharedFinding) bool {
			return fails(s.Finding) && s.places[0].in.Name == p.Name && s.places[0].in.Dir == p.Dir
		}
		repeated := slices.ContainsFunc(p.Findings, fails) && !slices.ContainsFunc(e.own, fails) && !slices.ContainsFunc(d.findings, leads)
		if p.Status != report.Failed || repeated {
			continue
		}
		words := []string{"piverify"}
		if target := cmp.Or(p.Target, p.Dir, "."); target != "." {
			words = append(words, ShellQuote(target))
		}
		if versions := failingVersions(p, r.Strict); len(versions) > 0 {
			words = append(words, "--pi", ShellQuote(strings.Join(versions, ",")))
		}
		// Among several packages, the pattern may match nothing in this one, which alone would be exit 2.
		if opts.RerunPattern != "" && (len(d.packages) == 1 || playedAScenario(p)) {
			words = append(words, "--run", ShellQuote(opts.RerunPattern))
		}
		if opts.RerunFlags != "" {
			words = append(words, opts.RerunFlags)
		}
		commands = append(commands, Plain(strings.Join(words, " ")))
	}
	return commands
}

// recheck returns the command that checks the first failing finding again, or "".
func recheck(r *report.Report, opts Options) string {
	f := slicex.First(allFindings(r), func(f located) bool { return f.Fails(r.Strict) })
	if f.ID == "" || opts.NoCommands {
		return ""
	}
	words := []string{"piverify"}
	for _, p := range r.Packages {
		concerned := p.Name == f.in.Name && p.Dir == f.in.Dir && len(f.Packages) == 0 || slices.Contains(f.Packages, p.Name)
		if target := cmp.Or(p.Target, p.Dir, "."); concerned && (target != "." || len(f.Packages) > 0) {
			words = append(words, ShellQuote(target))
		}
	}
	return Plain(strings.TrimSpace(strings.Join(append(words, "--only", ShellQuote(f.ID), opts.RecheckFlags), " ")))
}

func playedAScenario(p report.Package) bool {
	return slices.ContainsFunc(p.Runs, func(run report.Run) bool {
		return slices.ContainsFunc(run.Scenarios, func(s report.Scenario) bool { return s.Status != report.Skipped })
	})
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
	for _, run := range p.Runs {
		if i := slices.Index(chosen, run.Pi); i >= 0 && run.Path != "" {
			chosen[i] = run.Path // The published Pi of that version may well pass.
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
