package smoke

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// A flaw is why an expectation does not test what it seems to. Its what completes a sentence about the expectation.
type flaw struct{ what, fix string }

func (p *Player) ineffective(line int, what, fix string) {
	if found := (evidence.Ineffective{Line: line, What: what, Fix: fix}); !slices.Contains(p.result.Ineffective, found) {
		p.result.Ineffective = append(p.result.Ineffective, found)
	}
}

// vet reports each part of an expectation whose result does not depend on the package.
func (p *Player) vet(line int, written match.Matcher, seen sample) {
	for _, part := range written.Parts() {
		if flaw := p.vars.flawOf(part, seen); flaw != nil {
			p.ineffective(line, seen.what+" "+flaw.what, flaw.fix)
		}
	}
}

// flawOf applies the one rule: something that a package can do must be able to change the result of each condition.
// That is not so if the condition looks for what nothing has, looks at nothing, or holds of everything.
func (v variables) flawOf(written match.Matcher, seen sample) *flaw {
	m := v.matcher(written)
	// What seems impossible, such as a level of the package's own, has then been found.
	found := seen.satisfies(m) && !m.HasChoice()
	if flaw := v.impossible(written, seen.values); flaw != nil && !found {
		return flaw
	}
	if seen.absent != nil && m.Holds(nil) {
		return &flaw{"cannot fail, because " + seen.absent.what, seen.absent.fix}
	}
	if path := m.MissingField(slicex.Map(seen.items, func(it match.Item) gjson.Result { return it.Value })); path != "" {
		return &flaw{"cannot fail on " + path + ", because there is no such field", "correct the field's name, or expect {count: 0} of it."}
	}
	if !m.CanFail(seen.single) {
		return &flaw{"cannot fail, because this holds of anything: " + m.String(), "say what must be there, or what must not. A count is of items, not of places in one text."}
	}
	return nil
}

// impossible finds a condition, as it was written, that nothing can match.
func (v variables) impossible(written match.Matcher, values fieldValues) (found *flaw) {
	written.Mentions(func(m match.Matcher) bool {
		texts := slices.Concat(m.Contains, []string{m.Matches, gjson.ParseBytes(m.Equals).String()}, slicex.Map(m.Compare, func(c match.Comparison) string { return c.Number }))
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

func (v variables) impossibleValue(f match.Field, values []string) *flaw {
	fitsNone := func(m match.Matcher) bool {
		return !slices.ContainsFunc(values, func(value string) bool { return m.Holds(match.TextItems(value)) })
	}
	if m := v.matcher(f.Matcher); values != nil && m.Mentions(fitsNone) {
		return &flaw{fmt.Sprintf("looks for a %s that it never has (%s)", f.Path, m), "use one of " + strings.Join(values, ", ") + "."}
	}
	return nil
}

func unknownVariable(ref string) *flaw {
	return &flaw{"uses " + ref + ", which has no value", "correct its name, or `save` it first; write $" + ref + " to mean that very text."}
}

// vetArguments reports a reference in a call's arguments that stands for nothing. A command's are left to the shell.
func (p *Player) vetArguments(line int, tool string, with map[string]any) {
	with = maps.Clone(with)
	delete(with, "command")
	p.vetText(line, "the call of "+tool, jsonx.String(with))
}

func (p *Player) vetText(line int, what, text string) {
	for _, ref := range p.vars.unknown(text) {
		flaw := unknownVariable(ref)
		p.ineffective(line, what+" "+flaw.what, flaw.fix)
	}
}

// meets reports whether an item meets the condition on a line, and vets one that it does not.
func (p *Player) meets(it match.Item, values fieldValues) func(line int, condition match.Matcher) bool {
	return func(line int, condition match.Matcher) bool {
		met := p.vars.matcher(condition).Holds([]match.Item{it})
		if flaw := p.vars.impossible(condition, values); flaw != nil && !met {
			p.ineffective(line, "the condition "+flaw.what, flaw.fix)
		}
		return met
	}
}
