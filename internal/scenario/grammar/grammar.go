// Package grammar describes the words of a playbook. Package smoke holds their
// table, and the reader of scenarios and the JSON schema are derived from it.
package grammar

import "slices"

// A Term is an action of a step, or a subject of an expectation.
type Term struct {
	Key, Description string
	Form             Form
	// Word is the value that selects this action among those with its key.
	Word string
	// Exits says that the action has an exit code.
	Exits bool
	// Fields are what a matcher on the subject may name beside its operators.
	Fields Fields
	// Lists names those of them that hold several strings.
	Lists []string
	Only  Scope
}

// Form is how the value of a term's key is written.
type Form string

// The forms.
const (
	Text    Form = "text"
	Texts   Form = "texts"
	Wait    Form = "wait"    // a time, or expectations
	Word    Form = "word"    // the Word of one of the terms with that key
	Matcher Form = "matcher" // a bare number is text to look for
	Counted Form = "counted" // a matcher, in which a bare number is a count
	Count   Form = "count"   // the same, and bare text is a mistake
	Paths   Form = "paths"   // matchers by path, or one matcher on all paths
	Stubs   Form = "stubs"   // counted matchers, by the name of a stub
)

// Fields maps the name of a field to what it holds.
type Fields map[string]Kind

// Kind is what a field holds.
type Kind string

// The kinds.
const (
	String    Kind = "string"
	Boolean   Kind = "boolean"
	JSON      Kind = "json"      // of any shape, so a matcher on it may name any field
	Arguments Kind = "arguments" // JSON in which a key such as "matches" is an argument's name
)

// A Scope limits a term to some modes, and to the steps of some actions in any mode.
// The zero value sets no limit.
type Scope struct {
	Modes, Actions []string
	// Why follows the term's key in the error about a use elsewhere.
	Why, Fix string
}

// Allows reports whether the term may be used in that mode, about steps with those actions.
func (s Scope) Allows(mode string, actions ...string) bool {
	return s.Why == "" || slices.Contains(s.Modes, mode) || slices.ContainsFunc(actions, func(a string) bool { return slices.Contains(s.Actions, a) })
}

// Terminal is the scope of what needs a terminal.
var Terminal = Scope{Modes: []string{"tui"}, Why: "needs a terminal", Fix: "add `mode: tui` to the scenario."}

// Keys returns the keys of the terms, each once.
func Keys(terms []Term) []string {
	var keys []string
	for _, term := range terms {
		if !slices.Contains(keys, term.Key) {
			keys = append(keys, term.Key)
		}
	}
	return keys
}

// Words returns the values that a key of the form Word may have.
func Words(terms []Term, key string) []string {
	var words []string
	for _, term := range terms {
		if term.Key == key && term.Form == Word {
			words = append(words, term.Word)
		}
	}
	return words
}

// Find returns the first term with that key and, if one is given, that word; or else the zero value.
func Find(terms []Term, key, word string) Term {
	if i := slices.IndexFunc(terms, func(term Term) bool { return term.Key == key && (word == "" || term.Word == word) }); i >= 0 {
		return terms[i]
	}
	return Term{}
}
