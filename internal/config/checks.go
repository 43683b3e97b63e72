package config

import (
	"fmt"
	"slices"

	"github.com/piverify/piverify/smoke"
)

// checks reads an expect block, of a step with that action or, with none, of the scenario.
func (d *decoder) checks(n *node, s *smoke.Scenario, action smoke.Action) []smoke.Check {
	if isMap(n) && len(n.Items) == 0 {
		d.fail(n, "expect is empty, which checks nothing", "add an expectation, or remove it.")
	}
	d.forbidUnobservable(n, s, action)
	var checks []smoke.Check
	for _, item := range d.pairs(n) {
		subject := smoke.Subject(item.Key)
		switch {
		case !slices.Contains(subjectKeys, item.Key):
		case subject == smoke.Files:
			checks = append(checks, d.fileChecks(item)...)
		case subject == smoke.Bin || subject == smoke.HTTP:
			checks = append(checks, d.stubChecks(item, s)...)
		default:
			checks = append(checks, smoke.Check{Line: item.Line, Subject: subject, Matcher: d.subjectMatcher(item, item.Key)})
		}
	}
	return checks
}

func (d *decoder) forbidUnobservable(n *node, s *smoke.Scenario, action smoke.Action) {
	if s.Mode != smoke.TUI {
		d.forbid(n, "needs a terminal", "add `mode: tui` to the scenario.", "screen")
	}
	if s.Mode != smoke.Print && action != smoke.Exec {
		d.forbid(n, "is only seen in print mode and in run steps", "add `mode: print` to the scenario, or use `text`.", "stdout", "stderr")
	}
	if action != smoke.Bash && action != smoke.Exec {
		d.forbid(n, "concerns a bash or run step", "for a tool call, put `expect` beside its `calls`.", "exit", "error")
	}
}

// subjectMatcher reads a matcher. Where things are counted, a bare number is their count.
func (d *decoder) subjectMatcher(n *node, subject string) smoke.Matcher {
	counted := !slices.Contains([]string{"text", "system", "user", "stdout", "stderr", "screen", "status", "widget"}, subject)
	if counted && (isInteger(n) || n.Get("min") != nil || n.Get("max") != nil) {
		return smoke.Matcher{Count: d.count(n)}
	}
	if subject == "requests" && isScalar(n) {
		return smoke.Matcher{Count: d.count(n)}
	}
	return d.matcher(n, scope{fields: subjectFields[subject]})
}

// fileChecks reads a map from paths to their content, or else a matcher on the project's paths.
func (d *decoder) fileChecks(n *node) []smoke.Check {
	if !slices.ContainsFunc(n.Items, func(item *node) bool { return isMap(n) && !slices.Contains(operatorKeys, item.Key) }) {
		return []smoke.Check{{Line: n.Line, Subject: smoke.Files, Matcher: d.matcher(n, scope{})}}
	}
	var checks []smoke.Check
	for _, file := range n.Items {
		check := smoke.Check{Line: file.Line, Subject: smoke.Files, Name: d.sandboxPath(file, file.Key, true)}
		switch exists := file.Get("exists"); {
		case isWord(file, "true") || isWord(file, "false"):
			check.Matcher = existence(d.boolean(file))
		case exists != nil && len(file.Items) == 1:
			check.Matcher = existence(d.boolean(exists))
		default:
			check.Matcher = d.matcher(file, scope{fields: subjectFields["files"]})
		}
		checks = append(checks, check)
	}
	return checks
}

func existence(exists bool) smoke.Matcher {
	if exists {
		return smoke.Matcher{Count: &smoke.Range{Min: 1, Max: 1}}
	}
	return smoke.Matcher{Count: &smoke.Range{}}
}

func (d *decoder) stubChecks(n *node, s *smoke.Scenario) []smoke.Check {
	if isMap(n) && len(n.Items) == 0 {
		d.fail(n, n.Key+" is empty, which checks nothing", "name a stub, and say what it must receive.")
	}
	var checks []smoke.Check
	for _, stub := range d.pairs(n) {
		declared := s.HTTP[stub.Key] != nil
		if n.Key == "bin" {
			declared = s.Bin[stub.Key].Replies != nil
		}
		if !declared {
			d.fail(stub, fmt.Sprintf("the scenario has no stub %q, so its calls are not recorded", stub.Key),
				fmt.Sprintf("add it to the scenario's `%s`.", n.Key))
		}
		checks = append(checks, smoke.Check{
			Line: stub.Line, Subject: smoke.Subject(n.Key), Name: stub.Key, Matcher: d.subjectMatcher(stub, n.Key),
		})
	}
	return checks
}
