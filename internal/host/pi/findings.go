package pi

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// evidenceLines is how much of Pi's output a finding shows.
const evidenceLines = 14

func (s *Session) findings(how ending, result proc.Result) []report.Finding {
	home := s.options.Home
	var findings []report.Finding
	for _, thrown := range s.thrown() {
		findings = append(findings, HandlerError(home, thrown))
	}
	switch {
	case !s.loaded && (s.hung != nil || !s.bound.fired()):
		findings = append(findings, s.loadFailures(result)...)
	case s.hung != nil:
	case how.lingered:
		findings = append(findings, s.exitHang(how.handles))
	case s.crashed(how, result):
		findings = append(findings, s.crash(result))
	}
	if s.seen.noise != "" {
		noise := report.StdoutNoise.Finding(
			"The package writes to standard output, where RPC clients expect only Pi's JSON.",
			"write to stderr or use ctx.ui.notify, and do not let child processes inherit stdout.")
		noise.Detail = proc.Excerpt(s.seen.noise, 4)
		findings = append(findings, noise)
	}
	for _, host := range home.Refused() {
		access := report.NetworkAccess.Finding(
			fmt.Sprintf("The package tried to reach %s, which the sandbox refused.", host),
			fmt.Sprintf("if that is meant, allow it in piverify.yaml with `sandbox: {network: [%s]}`.", host))
		access.Name = host
		findings = append(findings, access)
	}
	return findings
}

// thrown chooses between the two accounts of the errors. Their streams are in no
// order, so only at the end is it known whether the probe followed this Pi.
func (s *Session) thrown() []Thrown {
	if s.bound.fired() {
		return s.seen.errors
	}
	return s.seen.rpcErrors
}

func (s *Session) crashed(how ending, result proc.Result) bool {
	// Print mode exits with 1 after a provider's error too, which is no crash.
	const failedTurn = 1
	if s.options.Mode == Print && how.asked && result.ExitCode == failedTurn {
		return s.seen.uncaught != nil || s.packageExited()
	}
	return !how.asked || result.ExitCode != 0
}

func (s *Session) packageExited() bool {
	return s.seen.exit != nil && Place(s.options.Home, report.Finding{}, *s.seen.exit).File != ""
}

// HandlerError returns the finding for a hook, a command or a shortcut that threw.
func HandlerError(home *sandbox.Home, thrown Thrown) report.Finding {
	subject, name := fmt.Sprintf("The %s hook", thrown.Event), thrown.Event
	if command, found := strings.CutPrefix(thrown.Path, "command:"); found {
		subject, name = "The command /"+command, command
	} else if key, found := strings.CutPrefix(thrown.Event, "shortcut:"); found {
		subject, name = "The shortcut "+key, key
	} else if strings.HasPrefix(thrown.Path, "<") {
		subject = "The action " + thrown.Event
	}
	finding := report.HandlerError.Finding(
		fmt.Sprintf("%s threw: %s", subject, headline(thrown.Message)),
		"correct the code there; if it needs something that only some Pi versions have, test for that or narrow the peer range.")
	finding.Name = name
	return Place(home, finding, thrown)
}

func (s *Session) loadFailures(result proc.Result) []report.Finding {
	home := s.options.Home
	var findings []report.Finding
	if s.seen.last != nil && s.hung == nil {
		for _, thrown := range s.seen.last.Errors {
			cause := strings.TrimPrefix(thrown.Message, "Failed to load extension: ")
			findings = append(findings, Place(home, report.LoadFailed.Finding(
				"Pi will not start, because this extension fails to load: "+headline(cause), loadFix(cause)), thrown))
		}
	}
	if len(findings) > 0 {
		return findings
	}
	finding := report.LoadFailed.Finding(fmt.Sprintf("Pi exited with code %d while it was starting.", result.ExitCode), "correct what Pi's output names.")
	switch {
	case s.hung != nil:
		finding.Message = fmt.Sprintf("Pi never answered: it %s.", s.hung)
		finding.Fix = "make sure that each extension's default export and its session_start hook return; raise --timeout if they are only slow."
	case s.seen.uncaught != nil:
		finding.Message = "Pi died while it was starting: " + headline(s.seen.uncaught.Message)
		return []report.Finding{Place(home, finding, *s.seen.uncaught)}
	case s.packageExited():
		finding.Message, finding.Fix = "The package calls process.exit() while Pi is starting.", "return or throw instead: the process is Pi's."
		finding = Place(home, finding, *s.seen.exit)
	case result.ExitCode == 0 || result.ExitCode == unsettledAwait:
		finding.Message = "Pi exited without a word while it was starting, as it does when an extension awaits a promise that never settles."
		finding.Fix = "make sure that each extension's default export returns."
	}
	finding.Detail = proc.Excerpt(result.Stderr, evidenceLines)
	return []report.Finding{finding}
}

// unsettledAwait is Node's exit code when it runs out of work during a top-level await.
const unsettledAwait = 13

func loadFix(cause string) string {
	switch {
	case strings.Contains(cause, "valid factory function"):
		return "give the file a default export that is a function, or keep it out of pi.extensions."
	case strings.Contains(cause, "Cannot find"):
		return "ship the file (see `files` in package.json), or list the module in dependencies."
	case strings.Contains(cause, "conflicts with"):
		return "rename one of the two."
	}
	return "correct the code there; if it needs something that only some Pi versions have, narrow the peer range."
}

func (s *Session) crash(result proc.Result) report.Finding {
	home := s.options.Home
	switch {
	case s.seen.uncaught != nil:
		fix := "catch the error: one that nothing catches ends Pi."
		if strings.Contains(s.seen.uncaught.Message, "stale") {
			fix = "cancel timers and other pending work in a session_shutdown hook, and keep no ctx beyond its session."
		}
		return Place(home, report.Crash.Finding("Pi died of an uncaught error: "+headline(s.seen.uncaught.Message), fix), *s.seen.uncaught)
	case s.packageExited():
		return Place(home, report.Crash.Finding("The package ends Pi with process.exit().", "call ctx.shutdown(), or return."), *s.seen.exit)
	}
	finding := report.Crash.Finding(fmt.Sprintf("Pi exited with code %d in the middle of its work.", result.ExitCode),
		"correct what Pi's output names. With none, look for a hook that awaits a promise that never settles.")
	finding.Detail = proc.Excerpt(result.Stderr, evidenceLines)
	return finding
}

func (s *Session) exitHang(handles []Thrown) report.Finding {
	if s.options.Mode != Print {
		return report.ExitHang.Finding(fmt.Sprintf("Pi had not exited %s after it was told to.", exitGrace), "make every session_shutdown hook return.")
	}
	const fix = "close it in a session_shutdown hook, or call unref() on it."
	for _, handle := range handles {
		finding := Place(s.options.Home, report.ExitHang.Finding("`pi -p` answers and then does not exit, because "+handle.Message+" keeps it alive.", fix), handle)
		if finding.File != "" {
			finding.Detail = ""
			return finding
		}
	}
	return report.ExitHang.Finding("`pi -p` answers and then does not exit.",
		"close timers, watchers, sockets and child processes in a session_shutdown hook, and make that hook return.")
}

// headline is the first line of a message. The rest, such as a stack of requiring files, is detail.
func headline(message string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(message), "\n")
	return cmp.Or(proc.Excerpt(strings.TrimSpace(line), 1), "(no message)")
}

var diskFull = regexp.MustCompile(`\b(ENOSPC: no space left on device|EDQUOT)\b`)

// machineFault keeps a full disk from being blamed on the package.
func machineFault(end End) error {
	for _, finding := range end.Findings {
		if diskFull.MatchString(finding.Message + "\n" + finding.Detail) {
			return errors.New("the disk filled up while Pi was running\n  fix: free some space, or set TMPDIR to another folder")
		}
	}
	return nil
}
