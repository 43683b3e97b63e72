package scenario

import (
	"fmt"
	"slices"

	"github.com/piverify/piverify/internal/scenario/grammar"
	"github.com/piverify/piverify/internal/scenario/match"
)

// checks reads an expect block, of a step with that action or, with none, of the scenario.
func (d *Reader) checks(n *node, s *Scenario, action Action) []Check {
	if n.IsMap() && len(n.Items) == 0 {
		d.Fail(n, n.Key+" is empty, which checks nothing", "add an expectation, or remove it.")
	}
	var checks []Check
	for _, item := range d.Pairs(n) {
		subject := grammar.Find(d.subjects, item.Key, "")
		d.onlyIn(subject.Only, item, s, action)
		switch subject.Form {
		case "": // exit and error belong to the step, and any other key has been refused
		case grammar.Paths:
			checks = append(checks, d.fileChecks(item)...)
		case grammar.Stubs:
			checks = append(checks, d.stubChecks(item, subject, s)...)
		default:
			checks = append(checks, Check{Line: item.Line, Subject: Subject(item.Key), Matcher: d.subjectMatcher(item, subject)})
		}
	}
	return checks
}

// onlyIn refuses a key that stands outside its scope.
func (d *Reader) onlyIn(scope grammar.Scope, n *node, s *Scenario, action Action) {
	if n != nil && slices.Contains(modes, string(s.Mode)) && !scope.Allows(string(s.Mode), string(action)) {
		d.Fail(n, n.Key+" "+scope.Why, scope.Fix)
	}
}

// subjectMatcher reads a matcher. Where things are counted, a bare number is their count.
func (d *Reader) subjectMatcher(n *node, subject grammar.Term) match.Matcher {
	isCount := n.IsInteger() || n.Get("min") != nil || n.Get("max") != nil
	if subject.Form != grammar.Matcher && isCount || subject.Form == grammar.Count && n.IsScalar() {
		return match.Matcher{Count: d.count(n)}
	}
	return d.matcher(n, matcherFields{named: subject.Fields})
}

// fileChecks reads a map from paths to their content, or else a matcher on the project's paths.
func (d *Reader) fileChecks(n *node) []Check {
	if !slices.ContainsFunc(n.Items, func(item *node) bool { return n.IsMap() && !slices.Contains(operatorKeys, item.Key) }) {
		return []Check{{Line: n.Line, Subject: Files, Matcher: d.matcher(n, matcherFields{})}}
	}
	var checks []Check
	for _, file := range n.Items {
		check := Check{Line: file.Line, Subject: Files, Name: d.sandboxPath(file, file.Key, true)}
		switch exists := file.Get("exists"); {
		case file.IsBareWord("true") || file.IsBareWord("false"):
			check.Matcher = existence(d.Boolean(file))
		case exists != nil && len(file.Items) == 1:
			check.Matcher = existence(d.Boolean(exists))
		default:
			check.Matcher = d.matcher(file, d.fieldsOf(Files))
		}
		checks = append(checks, check)
	}
	return checks
}

func existence(exists bool) match.Matcher {
	if exists {
		return match.Matcher{Count: &match.Range{Min: 1, Max: -1}}
	}
	return match.Matcher{Count: &match.Range{}}
}

func (d *Reader) stubChecks(n *node, subject grammar.Term, s *Scenario) []Check {
	if n.IsMap() && len(n.Items) == 0 {
		d.Fail(n, n.Key+" is empty, which checks nothing", "name a stub, and say what it must receive.")
	}
	var checks []Check
	for _, stub := range d.Pairs(n) {
		declared := s.Whole().HTTP[stub.Key] != nil
		if n.Key == "bin" {
			declared = s.Whole().Bin[stub.Key].Replies != nil
		}
		if !declared && !d.SharedUnknown {
			d.Fail(stub, fmt.Sprintf("the scenario has no stub %q, so its calls are not recorded", stub.Key),
				fmt.Sprintf("add it to the scenario's `%s`.", n.Key))
		}
		checks = append(checks, Check{
			Line: stub.Line, Subject: Subject(n.Key), Name: stub.Key, Matcher: d.subjectMatcher(stub, subject),
		})
	}
	return checks
}
