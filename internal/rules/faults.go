package rules

import (
	"fmt"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/imports"
)

// A fault is something that went wrong in a Pi process.
type fault struct {
	// Error has only Pi's output, as its Detail, for a process that ended with no error to show.
	evidence.Error
	// fatal says that it is why the process ended.
	fatal    bool
	process  evidence.Process
	scenario int
}

// processes yields every process of a run, with the number of its scenario or 0.
func processes(r run) iter.Seq2[int, evidence.Process] {
	return func(yield func(int, evidence.Process) bool) {
		for i, s := range append([]evidence.Scenario{{Processes: r.Processes}}, r.Scenarios...) {
			for _, p := range s.Processes {
				if !yield(i, p) {
					return
				}
			}
		}
	}
}

// faults returns what went wrong in a run through the package's doing.
func faults(r run) (found []fault) {
	for scenario, p := range processes(r) {
		for _, f := range faultsOf(p) {
			if f.scenario = scenario; isPackagesDoing(r, f) {
				f.Message = wordedAsOnNode(r, f.Error)
				found = append(found, f)
			}
		}
	}
	return found
}

// wordedAsOnNode returns Node's message for an error that Bun words otherwise, so that the two make one finding.
func wordedAsOnNode(r run, e evidence.Error) string {
	for _, other := range r.Runs {
		if r.Bun == "" || other.Bun != "" || e.Line == 0 {
			continue
		}
		for _, p := range processes(run{Run: other}) {
			for _, twin := range p.From(e.Origin) {
				if twin.File == e.File && twin.Line == e.Line && twin.Name == e.Name {
					return twin.Message
				}
			}
		}
	}
	return e.Message
}

func faultsOf(p evidence.Process) (found []fault) {
	fatal := p.From(evidence.Load)
	if len(fatal) == 0 && p.Timeout == "" {
		fatal = p.From(evidence.Uncaught, evidence.Exit, evidence.Silence)
	}
	if len(fatal) == 0 && p.End != evidence.Exited && p.End != evidence.Lingered {
		fatal = []evidence.Error{{Detail: p.Stderr}}
	}
	for _, e := range p.Errors {
		if !e.IsFatal() && e.Origin != evidence.OpenHandle {
			found = append(found, fault{Error: e, process: p})
		}
	}
	for _, e := range fatal {
		found = append(found, fault{Error: e, process: p, fatal: true})
	}
	return found
}

// shownBy gives the kind of thing that showed a text.
var shownBy = map[evidence.Origin]string{evidence.ToolText: evidence.Tools, evidence.CommandText: evidence.Commands}

// isPackagesDoing leaves out what the way in which Pi was driven accounts for.
func isPackagesDoing(r run, f fault) bool {
	if f.process.Purpose == evidence.ForTour && evidence.ImportError.MatchString(f.Message) {
		return !slices.ContainsFunc(optionalModules(r.Package), func(name string) bool { return hasWord(f.Message, name) })
	}
	// A scenario reports the step that hung.
	return !f.fatal || f.process.End != evidence.Hung || f.process.Purpose != evidence.ForScenario
}

// failedToImport reports whether a fault is the failure to import a specifier.
// Loaders quote it whole or as the path that they tried, so its last part is what they share.
func failedToImport(f fault, specifier string) bool {
	named := func(name string) bool { return name != "" && hasWord(f.Message, name) }
	return evidence.ImportError.MatchString(f.text()) && (named(path.Base(specifier)) || named(imports.PackageName(specifier)))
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
		if matches(f) && repeatDoubt(f) == "" {
			effects = append(effects, f.effect())
		}
	}
	return effects
}

// fromFault returns the diagnostic of a fault, which a cause in the code may take the place of.
func fromFault(r run, f fault, message, fix string) Diagnostic {
	d := diagnostic(message, fix).at(f.File, f.Line)
	d.Detail, d.Scenario, d.Effect, d.Halted = withScreen(f.Detail, f.process.Screen), f.scenario, f.effect(), f.fatal && f.process.CutShort
	if d = withAPICause(r, f, d); f.scenario > 0 {
		d.Detail = strings.TrimSpace(fmt.Sprintf("In the scenario %q.\n%s", r.Scenarios[f.scenario-1].Name, d.Detail))
	}
	if f.Repeat != nil {
		return withRepeat(d, f)
	}
	return withDenialAdvice(r, d, f.text())
}

func withScreen(detail, screen string) string {
	if screen == "" {
		return detail
	}
	return strings.TrimSpace(detail + "\nThe last screen:\n" + screen)
}

var denied = regexp.MustCompile(`EACCES|[Pp]ermission denied`)

// withDenialAdvice names the sandbox if a program's output shows that access to a file
// was refused. A file's own mode gives the same words, so the diagnostic's fix stays.
func withDenialAdvice(r run, d Diagnostic, output string) Diagnostic {
	if r.confined && denied.MatchString(output) {
		d.Fix = "the sandbox denies writes outside its own HOME, project and temp folders, and reads of your checkout and real HOME. " +
			"Build paths from os.homedir(), os.tmpdir(), ctx.cwd or import.meta.url, or list a path that users do have in sandbox.read. " +
			"If that is not the cause, " + d.Fix
	}
	return d
}
