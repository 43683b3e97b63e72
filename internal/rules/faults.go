package rules

import (
	"cmp"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/imports"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// A fault is an error that is the package's doing, and where it was met.
type fault struct {
	evidence.Error
	trace evidence.Trace
	// scenario counts from 1, and is 0 outside any. use is set in the tour.
	scenario int
	use      *evidence.Use
}

// end returns how Pi ended with the fault's step, or the zero value.
func (f fault) end() evidence.Process { return *cmp.Or(f.trace.Ended, &evidence.Process{}) }

// meantTraces yields the traces of the life cycle and the scenarios, each with the number of its scenario or 0.
func meantTraces(r run) iter.Seq2[int, evidence.Trace] {
	return func(yield func(int, evidence.Trace) bool) {
		for i, s := range append([]evidence.Scenario{{Traces: r.Traces}}, r.Scenarios...) {
			for _, t := range s.Traces {
				if !yield(i, t) {
					return
				}
			}
		}
	}
}

// faults returns what went wrong in a run through the package's doing.
func faults(r run) []fault {
	found := ownFaults(r)
	for i := range found {
		found[i].Error = asOnNode(r, found[i])
	}
	return found
}

func ownFaults(r run) []fault {
	found := faultsIn(r.Traces, 0)
	for _, f := range tourFaults(r.Tour, IsFault) {
		isOptional := func(name string) bool { return hasWord(f.Message, name) }
		if f.Code != evidence.CodeNoModule || !slices.ContainsFunc(optionalModules(r.Package), isOptional) {
			found = append(found, f)
		}
	}
	for i, s := range r.Scenarios {
		found = append(found, faultsIn(Compared(s.Traces), i+1)...)
	}
	return found
}

// faultsIn returns each fault of some steps that somebody meant, once. A denial that stopped the checks is none; see [Denied].
func faultsIn(traces evidence.Traces, scenario int) (found []fault) {
	for _, t := range traces {
		for _, e := range t.Errors {
			isRepeat := func(f fault) bool {
				return f.Key() == e.Key() && f.Origin == e.Origin && f.Name == e.Name && f.Message == e.Message
			}
			if IsFault(t, e) && !stopsChecks(t, e) && !slices.ContainsFunc(found, isRepeat) {
				found = append(found, fault{Error: e, trace: t, scenario: scenario})
			}
		}
	}
	return found
}

// tourFaults returns each fault where the tour first met it, which is where it has its repeat.
func tourFaults(tour evidence.Tour, isFault func(evidence.Trace, evidence.Error) bool) (found []fault) {
	for _, use := range tour.Uses {
		for _, t := range use.Traces {
			for _, e := range t.Errors {
				if e.Repeat != nil && isFault(t, e) {
					found = append(found, fault{Error: e, trace: t, use: &use})
				}
			}
		}
	}
	return found
}

func stopsChecks(t evidence.Trace, e evidence.Error) bool {
	return isSealsDoing(e) && e.IsFatal() && t.Ended.CutShort
}

// Denied returns why there is no verdict, if a denial that users would not meet ended Pi before the checks had.
func Denied(traces evidence.Traces) string {
	for _, t := range traces {
		for _, e := range t.Errors {
			if stopsChecks(t, e) {
				return fmt.Sprintf("Pi ended because the sandbox refused the package something: %s\n  fix: %s", e.Message, denialAdvice(*e.Denial))
			}
		}
	}
	return ""
}

// asOnNode gives a fault on Bun the words and the line that it has on Node, so that the two make one finding.
// Bun words the engine's errors otherwise, and its stacks lack the frames of calls in tail position.
func asOnNode(r run, f fault) evidence.Error {
	var twins []fault
	for _, other := range r.Runs {
		if r.Bun == "" || other.Bun != "" {
			continue
		}
		twins = append(twins, slicex.Filter(ownFaults(run{Package: r.Package, Run: other}), func(twin fault) bool {
			return twin.scenario == f.scenario && twin.Went == f.Went && twin.Class == f.Class && (f.IsFatal() || twin.Origin == f.Origin && twin.Name == f.Name)
		})...)
	}
	twin := slicex.First(twins, func(twin fault) bool { return twin.File == f.File && twin.Line == f.Line })
	if twin.Message == "" && len(twins) > 0 && slicex.Every(twins, func(other fault) bool { return other.Key() == twins[0].Key() }) {
		twin = twins[0]
	}
	if twin.Message == "" {
		return f.Error
	}
	twin.Repeat = f.Repeat
	return twin.Error
}

// failedToImport reports whether a fault is the failure to import a specifier.
// Loaders quote it whole or as the path that they tried, so its last part is what they share.
func failedToImport(f fault, specifier string) bool {
	named := func(name string) bool { return name != "" && hasWord(f.Message, name) }
	return f.Code == evidence.CodeNoModule && (named(path.Base(specifier)) || named(imports.PackageName(specifier)))
}

// text returns all that was thrown or printed, with forward slashes.
func (f fault) text() string { return strings.ReplaceAll(f.Message+"\n"+f.Detail, `\`, "/") }

func (f fault) effect() Effect {
	return Effect{"Pi fails", fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Message)}
}

// effectsOf returns the effects of the run's faults that match.
func effectsOf(r run, matches func(fault) bool) (effects []Effect) {
	for _, f := range faults(r) {
		// An error that may hurt nobody does not prove its cause.
		if matches(f) && doubt(f) == "" {
			effects = append(effects, f.effect())
		}
	}
	return effects
}
