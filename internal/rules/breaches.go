package rules

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

// A wording is what a rule says of one kind of breach. In its texts {source}, {name} and {value} stand for the fault's.
type wording struct {
	// A value that may differ between Pis belongs in the detail.
	message, fix, detail string
	// severity is set if it is not the rule's.
	severity report.Severity
	// line, if set, is a pattern that finds a more exact line than the one that registers the hook or the tool.
	line string
}

// breaches returns the diagnostics for the faults whose codes have a wording.
func breaches(r run, wordings map[string]wording) (found []Diagnostic) {
	for _, f := range faults(r) {
		w, known := wordings[f.Code]
		if !known || f.IsFatal() {
			continue
		}
		name := cmp.Or(f.subject().Name, f.Name)
		fill := strings.NewReplacer("{source}", cmp.Or(f.source(), "the package"), "{name}", name, "{value}", f.Value).Replace
		f.Detail = strings.TrimSpace(fill(w.detail) + "\n" + f.Detail)
		d := fromFault(r, f, capitalized(fill(w.message)), fill(w.fix)).about(name)
		if d.Severity = cmp.Or(d.Severity, w.severity); w.line != "" {
			d.Line = lineFrom(r.Text[d.File], d.Line, regexp.MustCompile(strings.ReplaceAll(w.line, "{value}", regexp.QuoteMeta(f.Value))))
		}
		// What Pi's own code then throws in the same step has no line of the package's to fix.
		d.Explains = effectsOf(r, func(other fault) bool {
			sameStep := slices.ContainsFunc(other.trace.Errors, func(e evidence.Error) bool { return e.Key() == f.Key() })
			return sameStep && other.Went != evidence.Noticed && other.Code != f.Code && (other.Line == 0 || f.SpoilsSession())
		})
		found = append(found, d)
	}
	return found
}

// checking returns the check of a rule that has nothing but wordings.
func checking(wordings map[string]wording) func(run) []Diagnostic {
	return func(r run) []Diagnostic { return breaches(r, wordings) }
}

// lineFrom returns the first line from a given one that matches a pattern, or else the last before it, or else that line.
func lineFrom(text string, from int, pattern *regexp.Regexp) int {
	found := from
	for i, line := range strings.Split(text, "\n") {
		if pattern.MatchString(line) {
			if found = i + 1; found >= from {
				break
			}
		}
	}
	return found
}

// A comparison returns the breaches that the last of some steps shows beside those before it.
type comparison func(evidence.Traces) []evidence.Error

// Compare applies the comparison of every rule. The tour calls it after each step, to find a repeat for what it returns.
func Compare(traces evidence.Traces) (found []evidence.Error) {
	for _, rule := range all {
		for _, compare := range rule.Compare {
			for _, e := range compare(traces) {
				e.Went, e.Message, e.Compared = evidence.Noticed, e.Code, true
				found = append(found, e)
			}
		}
	}
	return found
}

// Compared returns the traces of a scenario with what Compare adds to each.
func Compared(traces evidence.Traces) evidence.Traces {
	traces = slices.Clone(traces)
	for i := range traces {
		traces[i].Errors = slices.Concat(traces[i].Errors, Compare(traces[:i+1]))
	}
	return traces
}

// lastOf returns the last n traces, or nil if there are fewer.
func lastOf(traces evidence.Traces, n int) evidence.Traces {
	if len(traces) < n {
		return nil
	}
	return traces[len(traces)-n:]
}

// breachBy returns the breach of an entry point.
func breachBy(claim evidence.Claim, code, value string) []evidence.Error {
	return []evidence.Error{{Code: code, Value: value, Origin: evidence.Origins[claim.Kind], Name: claim.Name, File: claim.File}}
}

// breachAt returns the breach of a line.
func breachAt(place evidence.Place, code, value string) []evidence.Error {
	return []evidence.Error{{Code: code, Value: value, File: place.File, Line: place.Line}}
}

// outlastsAbort reports whether Pi still had work in hand after the last step had aborted it, and in which entry point.
// The tour goes on from there, and an author's scenario times out.
func outlastsAbort(traces evidence.Traces) (running evidence.Claim, outlasts bool) {
	last := traces.Last()
	switch stuck := slicex.First(last.Errors, evidence.Error.IsFatal); {
	case !last.Does(scenario.Abort):
		return running, false
	case stuck.Went == evidence.Stuck:
		return fault{Error: stuck}.subject(), true
	}
	return last.Running, last.Outcome == evidence.Working
}
