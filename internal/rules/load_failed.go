package rules

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "load-failed", Severity: report.Error,
			Summary: "Pi would not start, or never answered.",
			Explanation: "One extension that fails to load keeps Pi from starting at all. This rule also covers a `session_start` hook that never returns, " +
				"and an extension that fails on its second load, after `/new` or `/reload`. Where a more exact rule explains the " +
				"failure, only that one is reported.",
			Example: `export function setup(pi) {}    // no default export`,
			Fix:     "Export a function by default, and let it return. Keep helpers, tests and `.d.ts` files out of a scanned folder.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad, evidence.OfTour, evidence.OfScenarios, evidence.OfGroups},
		CheckRun: checkLoad, CheckSet: checkLoadTogether,
	})
}

func checkLoad(r run) (found []Diagnostic) {
	if slices.ContainsFunc(r.Traces.Processes(), func(p *evidence.Process) bool { return p.End == evidence.Quit }) {
		d := diagnostic("Pi shut down as soon as it had started.", "do not call ctx.shutdown() at start-up.")
		d.Halted = true
		found = append(found, d)
	}
	for _, f := range faults(r) {
		if d, failed := pluginFailure(r, f); failed {
			found = append(found, d)
		} else if message, fix := describeLoadFailure(f); message != "" {
			d := fromFault(r, f, message, cmp.Or(scannedFileFix(r, f), fix))
			// A package that fails on its own is found without any scenario, so this is the scenario's doing.
			if f.scenario > 0 && d.File == "" {
				d = d.at(r.Scenarios[f.scenario-1].File, r.Scenarios[f.scenario-1].Line)
			}
			found = append(found, d)
		}
	}
	return found
}

// unsettledAwait is Node's exit code when it runs out of work during a top-level await.
const unsettledAwait = 13

// describeLoadFailure returns "" for a fault of another kind.
func describeLoadFailure(f fault) (message, fix string) {
	const readOutput = "correct what Pi's output names."
	switch p := f.end(); {
	case f.Origin == evidence.Load:
		return "Pi will not start, because this extension fails to load: " + f.Message, loadFix(f.Code)
	case f.Origin == evidence.Reload:
		return "This extension loads once, and fails after /new or /reload: " + f.Message,
			"Pi runs the file and its default export again for each session: release in a session_shutdown hook what they claim."
	case !f.IsFatal():
	case p.End != evidence.NeverStarted, f.Went == evidence.Endless:
	case f.Went == evidence.Stuck && f.Origin == evidence.Hook:
		return fmt.Sprintf("Pi never finishes starting, because %s does not return.", f.source()),
			"give the wait a limit, or do the work without awaiting it; raise --timeout if it is only slow."
	case f.Went == evidence.Stuck:
		return fmt.Sprintf("Pi never answered: it %s.", f.Message),
			"make sure that each extension's default export and its session_start hook return; raise --timeout if they are only slow."
	case f.Went == evidence.Uncaught:
		return "Pi died while it was starting: " + f.Message, readOutput
	case f.Code == evidence.CodeExit:
		return "The package calls process.exit() while Pi is starting.", "return or throw instead: the process is Pi's."
	case p.ExitCode == 0 || p.ExitCode == unsettledAwait:
		return "Pi exited without a word while it was starting, as it does when an extension awaits a promise that never settles.",
			"make sure that each extension's default export returns."
	default:
		return fmt.Sprintf("Pi exited with code %d while it was starting.", p.ExitCode), readOutput
	}
	return "", ""
}

func loadFix(code string) string {
	switch code {
	case evidence.CodeNoFactory:
		return "give the file a default export that is a function, or keep it out of pi.extensions."
	case evidence.CodeNoModule:
		return "ship the file (see `files` in package.json), or list the module in dependencies."
	case evidence.CodeConflict:
		return "rename one of the two."
	}
	return "correct the code there; if it needs something that only some Pi versions have, narrow the peer range."
}

// scannedFileFix is for a file that Pi took for an extension only because of where it lies. Otherwise it is "".
func scannedFileFix(r run, f fault) string {
	_, root := r.Layout.Source(evidence.Extensions, f.File)
	if root == "" || root == f.File || r.Loaded == nil || !slices.Contains(r.Loaded.Broken, f.File) || f.Code != evidence.CodeNoFactory && !incidental.MatchString(f.File) {
		return ""
	}
	return "Pi loads every .ts and .js file in " + root + " as an extension. If this is none, move it into a subfolder, " +
		`leave it out of the tarball, or add "!` + f.File + `" to pi.extensions; otherwise export a function by default.`
}

func checkLoadTogether(set *evidence.Set) (found []Diagnostic) {
	for _, group := range set.Groups {
		if !hasUntriedMember(group) {
			found = append(found, groupFailures(group)...)
		}
	}
	return found
}

// NotesOn tells of a group that fails to load with no way to know whose fault that is.
func NotesOn(group evidence.Group) []string {
	if !hasUntriedMember(group) || len(groupFailures(group)) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Pi %s does not start with all the packages; verify them in one run to see whose fault that is.", group.Pi)}
}

// hasUntriedMember reports whether the group has a package that was never loaded alone.
func hasUntriedMember(group evidence.Group) bool {
	return slices.ContainsFunc(group.Members, func(m evidence.Member) bool { return m.InstallOnly })
}

// groupFailures returns the failures to load that no clash of names explains.
func groupFailures(group evidence.Group) (found []Diagnostic) {
	for _, f := range faultsIn(group.Traces, 0) {
		message, fix := describeLoadFailure(f)
		if message == "" {
			message, fix = describeHang(f)
		}
		if message != "" && !slices.ContainsFunc(groupClashes(group), func(c clash) bool { return c.explains(f) }) {
			d := diagnostic("With the packages side by side: "+message, fix)
			d.Detail = f.Detail
			found = append(found, d.among(group, group.Members))
		}
	}
	return found
}
