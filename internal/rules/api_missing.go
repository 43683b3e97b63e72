package rules

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/apiuse"
	"github.com/piverify/piverify/internal/sys/suggest"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "api-missing", Severity: report.Error,
			Summary: "The code uses a member that this Pi's API lacks.",
			Explanation: "The TypeScript compiler compares all the code that Pi can load with that Pi's declarations, so the line need not run. " +
				"It is an error where the use throws, and a warning where it reads `undefined` or only some forms of an object have the member. " +
				"A member of some forms may be compared, and may be read unless every form once had it. " +
				"A use that is guarded by `?.`, `typeof`, `in`, a fallback, an early return or `try` is not a fault. The exception is a member " +
				"that Pi has removed, behind `?.` with no other path or in a `try` that holds other work: that work is always lost, which is a warning.",
			Example: `pi.on("turn_end", (event, ctx) => ctx.modelRegistry.authStorage.get("demo"));`,
			Fix:     "Correct the name, or do as the entry of Pi's changelog says that the finding quotes. For a member that is too new, test for it first or narrow the peer range, which `piverify compat` finds.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad, evidence.OfAPI},
		CheckRun: checkAPIMembers,
	})
}

func checkAPIMembers(r run) (found []Diagnostic) {
	for _, m := range r.API.Mismatches {
		if !isMissing(m) || wasHit(r, m) {
			continue
		}
		d := diagnostic(describeMissing(m), mismatchFix(r, m, missingFix(m))).about(m.Member).at(m.File, m.Line)
		if !m.Throws || m.Caught || m.Kind == apiuse.PartialMember {
			d = d.asWarning()
		}
		if !m.Throws {
			d.Effect = readsUndefined(m)
		}
		d.Explains = doubtedEffects(r, m)
		found = append(found, d)
	}
	return found
}

func readsUndefined(m evidence.Mismatch) Effect {
	return Effect{"the code reads undefined", fmt.Sprintf("%s:%d: %s", m.File, m.Line, m.Member)}
}

func isMissing(m evidence.Mismatch) bool {
	// Around a member that is too new, a try or a `?.` is the author's way to serve older Pis.
	if (m.Caught || m.Hidden) && !m.Removed {
		return false
	}
	switch m.Kind {
	case apiuse.NoMember:
		return !m.Live && (m.Listed || !m.Cast) && (m.Throws || !m.Optional)
	case apiuse.PartialMember:
		// Code that was written when every form had the member is not ready for undefined. Other code
		// may expect it, or may know the form by means that the compiler cannot follow.
		return m.Removed || m.Unnarrowed && m.Throws
	}
	return m.Kind == apiuse.NotCallable
}

func describeMissing(m evidence.Mismatch) string {
	cause := fmt.Sprintf("%s does not exist in these Pi versions", m.Name)
	switch m.Kind {
	case apiuse.PartialMember:
		cause = fmt.Sprintf("In these Pi versions only some forms of %s have %s", cmp.Or(m.Owner, "this object"), m.Member)
		if m.Throws {
			return fmt.Sprintf("%s. For the others, this use of %s throws.", cause, m.Name)
		}
		return fmt.Sprintf("%s. For the others, %s is undefined.", cause, m.Name)
	case apiuse.NotCallable:
		cause = fmt.Sprintf("%s is not a function in these Pi versions", m.Name)
	}
	switch {
	case m.Hidden:
		return cause + ". The `?.` keeps that from throwing, but the code has no other path, so its work is never done."
	case m.Caught:
		return cause + ". The use throws every time, and the rest of the try around it never runs."
	case m.Throws:
		return cause + ", so the code throws when it gets here."
	}
	return cause + ", so the code goes on with undefined."
}

func missingFix(m evidence.Mismatch) string {
	const narrow = "narrow the peer range to the versions that have it."
	switch {
	case m.Kind == apiuse.PartialMember:
		return "test which form it is, or give the value a fallback."
	case m.Kind == apiuse.NotCallable:
		return "read it without a call, or narrow the peer range to the versions in which it is a function."
	case m.Removed:
		return withSuggestion(m, "use what has taken its place in Pi, or "+narrow)
	}
	return withSuggestion(m, "test for it before use, or "+narrow)
}

func withSuggestion(m evidence.Mismatch, fix string) string {
	if meant, ok := suggest.Closest(m.Member, m.Known); ok {
		return fmt.Sprintf("did you mean %s? If not, %s", meant, fix)
	}
	return fix
}

// wasHit reports whether a run has shown the fault. The finding is then the run's, which a config's rules and ignores may already name.
func wasHit(r run, m evidence.Mismatch) bool {
	return len(effectsOf(r, func(f fault) bool { return comesOf(r, f, m) })) > 0
}

// doubtedEffects returns the effects of a mismatch that was not hit for certain, whose own finding is the surer one.
func doubtedEffects(r run, m evidence.Mismatch) (effects []Effect) {
	for _, f := range faults(r) {
		if comesOf(r, f, m) {
			effects = append(effects, f.effect())
		}
	}
	return effects
}

// withAPICause adds to the diagnostic of a fault what the reading of the code says of it.
func withAPICause(r run, f fault, d Diagnostic) Diagnostic {
	for _, u := range r.Imports.Undefined {
		if comesOfName(f, u) {
			d.Fix = nameFix(u)
		}
	}
	for _, m := range r.API.Mismatches {
		if m.Kind.IsOfMember() && !isMissing(m) || !comesOf(r, f, m) {
			continue
		}
		cause, fix := describeMissing(m), missingFix(m)
		if !m.Kind.IsOfMember() {
			cause, fix = describeCall(m)
		}
		if d.Detail, d.Fix = strings.TrimSpace(cause+"\n"+d.Detail), mismatchFix(r, m, fix); f.Line == 0 && m.Lines != nil {
			return d.at(m.File, m.Line)
		}
		break
	}
	return d
}

// comesOf reports whether a fault is that of a mismatch. The engine names the member when it
// is called, and not when something is taken from it, so then the line has to tell.
func comesOf(r run, f fault, m evidence.Mismatch) bool {
	if m.Lines != nil || m.Word != "" {
		return comesOfCall(f, m)
	}
	if !f.mayComeOfUndefined() {
		return false
	}
	if m.Kind == apiuse.TooFewArguments {
		return f.File == m.File && f.Line == m.Line
	}
	named := regexp.MustCompile(`\b` + regexp.QuoteMeta(m.Member) + `\)? is not `).MatchString(f.Message)
	// Where the fault is at one use of the member, the others are faults of their own.
	if slices.ContainsFunc(r.API.Mismatches, func(use evidence.Mismatch) bool {
		return use.Member == m.Member && use.File == f.File && use.Line == f.Line
	}) {
		return m.Throws && f.File == m.File && f.Line == m.Line
	}
	return m.Throws && (named || f.File == m.File && (f.Line == m.Line || hasWord(r.SourceLine(f.File, f.Line), m.Member)))
}
