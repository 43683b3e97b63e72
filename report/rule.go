package report

import (
	_ "embed"
	"encoding/json"
	"slices"
	"sync"
)

// A RuleID names a kind of fault. Ids never change.
type RuleID string

// A Rule is an entry of the catalogue.
type Rule struct {
	ID RuleID
	// Severity is the usual one; a doubtful finding may be softened to a warning.
	Severity Severity
	// Summary, Explanation and Fix are Markdown. Example is code that breaks the rule.
	Summary, Explanation, Example, Fix string
}

// The catalogue is generated from the rules themselves, which cannot be imported here since they import this package.
//
//go:embed catalogue.json
var catalogueJSON []byte

var catalogue = sync.OnceValue(func() (rules []Rule) {
	_ = json.Unmarshal(catalogueJSON, &rules) // A test compares the result with the rules.
	return rules
})

// Rules returns the catalogue, in order of id.
func Rules() []Rule {
	return slices.Clone(catalogue())
}

// Rule returns the catalogue's entry for id.
func (id RuleID) Rule() (Rule, bool) {
	i := slices.IndexFunc(catalogue(), func(r Rule) bool { return r.ID == id })
	if i < 0 {
		return Rule{}, false
	}
	return catalogue()[i], true
}

// Finding returns a finding of this rule at its usual severity.
func (id RuleID) Finding(message, fix string) Finding {
	rule, _ := id.Rule()
	return Finding{Rule: id, Severity: rule.Severity, Message: message, Fix: fix}
}

// At returns the finding placed at a line of a file; line 0 means the whole file.
func (f Finding) At(file string, line int) Finding {
	f.File, f.Line = file, line
	return f
}
