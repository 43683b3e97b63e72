package smoke

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/jsonx"
)

// A flaw is why an expectation does not test what it seems to. Its what completes a sentence about the expectation.
type flaw struct{ what, fix string }

func (r *scenarioRun) ineffective(line int, what, fix string) {
	if found := (evidence.Ineffective{Line: line, What: what, Fix: fix}); !slices.Contains(r.result.Ineffective, found) {
		r.result.Ineffective = append(r.result.Ineffective, found)
	}
}

// vet reports each part of an expectation whose result does not depend on the package.
func (s *scenarioEnv) vet(line int, written Matcher, seen sample) {
	for _, part := range written.parts() {
		if flaw := s.vars.flawOf(part, seen); flaw != nil {
			s.ineffective(line, seen.what+" "+flaw.what, flaw.fix)
		}
	}
}

// flawOf applies the one rule: something that a package can do must be able to change the result of each condition.
// That is not so if the condition looks for what nothing has, looks at nothing, or holds of everything.
func (v variables) flawOf(written Matcher, seen sample) *flaw {
	m := v.matcher(written)
	// What seems impossible, such as a level of the package's own, has then been found.
	found := seen.satisfies(m) && !m.hasChoice()
	if flaw := v.impossible(written, seen.values); flaw != nil && !found {
		return flaw
	}
	if seen.absent != nil && m.holds(nil) {
		return &flaw{"cannot fail, because " + seen.absent.what, seen.absent.fix}
	}
	if path := m.missingField(mapped(seen.items, func(it item) gjson.Result { return it.value })); path != "" {
		return &flaw{"cannot fail on " + path + ", because there is no such field", "correct the field's name, or expect {count: 0} of it."}
	}
	if !m.canFail(seen.single) {
		return &flaw{"cannot fail, because this holds of anything: " + m.String(), "say what must be there, or what must not. A count is of items, not of places in one text."}
	}
	return nil
}

// missingField names a field that none of the values has, and whose condition holds for that very reason.
func (m Matcher) missingField(values []gjson.Result) string {
	if len(values) == 0 || slices.ContainsFunc(values, gjson.Result.IsArray) {
		return ""
	}
	for _, f := range m.Fields {
		inner := mapped(values, func(value gjson.Result) gjson.Result { return item{value: value}.field(f.Path) })
		inner = slices.DeleteFunc(inner, func(value gjson.Result) bool { return !value.Exists() })
		if len(inner) == 0 && f.Matcher.holds(nil) && !f.Matcher.onlyCounts() {
			return f.Path
		}
		if path := f.Matcher.missingField(inner); path != "" {
			return f.Path + "." + path
		}
	}
	return ""
}

// hasChoice reports whether the matcher can hold although a condition in it matches nothing.
func (m Matcher) hasChoice() bool {
	return m.mentions(func(part Matcher) bool {
		return part.Not != nil || len(part.Any) > 0 || part.Count != nil && part.Count.Min == 0 ||
			slices.ContainsFunc(part.Fields, func(f Field) bool { return f.Matcher.hasChoice() })
	})
}

func (m Matcher) onlyCounts() bool {
	return m.Count != nil && !m.mentions(Matcher.concernsItem)
}

// impossible finds a condition, as it was written, that nothing can match.
func (v variables) impossible(written Matcher, values fieldValues) (found *flaw) {
	written.mentions(func(m Matcher) bool {
		texts := slices.Concat(m.Contains, []string{m.Matches, gjson.ParseBytes(m.Equals).String()}, mapped(m.Compare, func(c Comparison) string { return c.Number }))
		for _, text := range texts {
			if refs := v.unknown(text); len(refs) > 0 {
				found = unknownVariable(refs[0])
			} else if strings.Contains(text, "\b") {
				found = &flaw{`looks for a backspace, which is what \b means between double quotes`, "use single quotes."}
			}
		}
		for _, f := range m.Fields {
			found = cmp.Or(found, v.impossible(f.Matcher, nil), v.impossibleValue(f, values[f.Path]))
		}
		return found != nil
	})
	return found
}

func (v variables) impossibleValue(f Field, values []string) *flaw {
	fitsNone := func(m Matcher) bool {
		return !slices.ContainsFunc(values, func(value string) bool { return m.holds(textItems(value)) })
	}
	if m := v.matcher(f.Matcher); values != nil && m.mentions(fitsNone) {
		return &flaw{fmt.Sprintf("looks for a %s that it never has (%s)", f.Path, m), "use one of " + strings.Join(values, ", ") + "."}
	}
	return nil
}

func unknownVariable(ref string) *flaw {
	return &flaw{"uses " + ref + ", which has no value", "correct its name, or `save` it first; write $" + ref + " to mean that very text."}
}

// maxConditions bounds the search of canFail, which doubles with each.
const maxConditions = 12

// canFail reports whether the matcher fails for some choice of which of its conditions hold. With single, there is at most one item.
func (m Matcher) canFail(single bool) bool {
	numbers := map[string]int{}
	for choice := 0; choice < 1<<len(numbers); choice++ {
		holds := m.given(single, func(condition Matcher) bool {
			key := condition.String()
			if _, known := numbers[key]; !known {
				numbers[key] = len(numbers)
			}
			return choice>>numbers[key]&1 == 1
		})
		if !holds || len(numbers) > maxConditions {
			return true
		}
	}
	return false
}

// given is holds, with the result of each condition on the items supplied.
func (m Matcher) given(single bool, supplied func(Matcher) bool) bool {
	if count := m.Count; count != nil {
		m.Count = nil
		switch {
		case !(Matcher{Not: &m}).canFail(true):
			return count.contains(0)
		case count.Min == 0 && (count.Max < 0 || single && count.Max > 0):
			return true
		}
		m.Count = count
		return supplied(m)
	}
	holds := func(part Matcher) bool { return part.given(single, supplied) }
	all, choices, not := m.All, m.Any, m.Not
	m.All, m.Any, m.Not = nil, nil, nil
	return (!m.concernsItem() || supplied(m)) && every(all, holds) && (len(choices) == 0 || slices.ContainsFunc(choices, holds)) && (not == nil || !holds(*not))
}

// vetArguments reports a reference in a call's arguments that stands for nothing. A command's are left to the shell.
func (s *scenarioEnv) vetArguments(line int, tool string, with map[string]any) {
	with = maps.Clone(with)
	delete(with, "command")
	s.vetText(line, "the call of "+tool, jsonx.String(with))
}

func (s *scenarioEnv) vetText(line int, what, text string) {
	for _, ref := range s.vars.unknown(text) {
		flaw := unknownVariable(ref)
		s.ineffective(line, what+" "+flaw.what, flaw.fix)
	}
}

// meets reports whether an item meets the condition on a line, and vets one that it does not.
func (s *scenarioEnv) meets(it item, values fieldValues) func(line int, condition Matcher) bool {
	return func(line int, condition Matcher) bool {
		met := s.vars.matcher(condition).holds([]item{it})
		if flaw := s.vars.impossible(condition, values); flaw != nil && !met {
			s.ineffective(line, "the condition "+flaw.what, flaw.fix)
		}
		return met
	}
}
