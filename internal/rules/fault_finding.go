package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// fromFault returns the diagnostic of a fault, which a cause in the code may take the place of.
func fromFault(r run, f fault, message, fix string) Diagnostic {
	d := diagnostic(message, fix).at(placeOf(r, f))
	// A process of the tour is followed by another, so its end cuts nothing short.
	d.Detail, d.Scenario, d.Effect, d.Halted = f.Detail, f.scenario, f.effect(), f.IsFatal() && f.end().CutShort && f.use == nil
	if d = withAPICause(r, f, d); f.scenario > 0 {
		d.Detail = strings.TrimSpace(fmt.Sprintf("In the scenario %q.\n%s", r.Scenarios[f.scenario-1].Name, withScreen(d.Detail, f.end().Screen)))
	}
	if d.Key, d.Identity = f.Key(), f.identity(r, d); f.use != nil {
		d.Steps, d.Repeat = f.Repeat, strings.Join(f.Repeat.Scenario.Print(), "\n")
		when, change := condition(f)
		d.Detail, d.Fix = strings.TrimSpace(cmp.Or(unplayed[f.Repeat.Result], when)+"\n"+d.Detail), cmp.Or(change, d.Fix)
	}
	if f.Denial != nil && (f.Denial.Grant != "" || isBug(f.Error)) {
		d.Fix = denialAdvice(*f.Denial)
	}
	if reason := doubt(f); reason != "" {
		d.Detail = strings.TrimSpace(reason + "\n" + d.Detail)
		return d.asWarning()
	}
	return d
}

// unplayed says why the steps of a repeat were not seen to give their error.
var unplayed = map[evidence.Replayed]string{
	evidence.NoBudget:    "The tour's budget left no room to play these steps again, or to shorten them.",
	evidence.NeedsGrants: "It happened with the config's grants, and not in these steps, which are sealed.",
}

var faultWords = map[scenario.Fault]string{
	scenario.Refused: "the server refuses the connection", scenario.Hung: "the server never answers", scenario.Broken: "the connection breaks",
	scenario.Unauthorized: "the server answers 401", scenario.RateLimited: "the server answers 429", scenario.ErrorPage: "the server sends an error page",
	scenario.HugePage: "the page has two megabytes", scenario.ProgramFails: "the program fails", scenario.ProgramIsQuiet: "the program prints nothing",
}

// condition names what the repeat of a fault needs that a terminal with a saved session has not, and the fix for that.
func condition(f fault) (when, fix string) {
	switch s := f.Repeat.Scenario; {
	case f.trace.Fault != "" && repeatHas(f, func(step scenario.Step) bool { return step.Action == scenario.Break }):
		return "It happens when " + faultWords[f.trace.Fault] + ".", ""
	case s.Mode != scenario.RPC || s.Provider != "" || f.Repeat.Result != evidence.Confirmed || f.Went == evidence.Noticed:
		return "", ""
	case slices.Contains(s.Args, "--no-session"):
		return "It happens with --no-session, where getSessionFile() gives undefined.", "test the session's file before you use it."
	case s.Env != nil:
		return "It happens when PI_CODING_AGENT_DIR has moved Pi's folder.", "build the path from getAgentDir(), which Pi exports."
	}
	return "It happens over RPC, as in an editor. There hasUI is true, but Pi calls no component's factory, and ui.custom() gives undefined.",
		`allow for undefined from ui.custom(), or use ui.select or ui.input unless ctx.mode is "tui".`
}

// ownerKinds has the kind of claim that is named by the errors of each origin for which Pi does not wait.
var ownerKinds = map[evidence.Origin]string{evidence.Stream: evidence.Providers, evidence.Login: evidence.Providers, evidence.Flag: evidence.Flags}

// subject returns the entry point that a fault came from: the one that was running, or else the one that its steps use.
func (f fault) subject() evidence.Claim {
	if kind := ownerKinds[f.Origin]; kind != "" && f.Name != "" {
		return evidence.Claim{Kind: kind, Name: f.Name, File: f.File}
	}
	if subject := f.Subject(); subject.Kind != "" || f.use == nil || f.Line > 0 || f.Compared {
		return subject
	}
	return cmp.Or(f.Repeat.Subject, f.use.Subject)
}

// placeOf returns a fault's line or, where its stack has none, the line that registers what it came from.
func placeOf(r run, f fault) (file string, line int) {
	subject := f.subject()
	if f.Origin == evidence.Server {
		subject = evidence.Claim{Kind: evidence.MCPServers, Name: f.Name, File: f.File}
	}
	if f.Line > 0 || subject.Kind == "" || r.Loaded == nil {
		return f.File, f.Line
	}
	if subject.File == "" {
		subject.File = slicex.First(r.Loaded.Of(subject.Kind), func(c evidence.Claim) bool { return c.Name == subject.Name }).File
	}
	return declaration(r, subject)
}

// source names what a fault came from, as in "the command /deploy". It is "" if that is not known.
func (f fault) source() string {
	switch subject := f.subject(); {
	case f.Origin == evidence.Component:
		return "the component given to ui." + f.Name
	case f.Origin == evidence.RenderCall, f.Origin == evidence.RenderResult:
		return fmt.Sprintf("%s of the tool %s", f.Origin, f.Name)
	case f.Origin == evidence.Renderer:
		return "the renderer of " + f.Name
	case subject.Kind == evidence.Hooks:
		return "the " + subject.Name + " hook"
	case subject.Kind == evidence.Commands:
		return "the command /" + subject.Name
	case subject.Name != "":
		return "the " + strings.TrimSuffix(subject.Kind, "s") + " " + subject.Name
	}
	return ""
}

func capitalized(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// doubt says why a fault may hurt no user, or is "".
func doubt(f fault) string {
	switch {
	case f.use == nil && isSealsDoing(f.Error):
		return "The sandbox refused this, and a user's machine may not."
	case f.use == nil:
		return ""
	case f.Repeat.Result == evidence.NotAgain:
		return "It did not happen again when the same steps were played in a fresh Pi."
	case f.Repeat.Scenario.Mode == scenario.Print && f.Origin == evidence.Command:
		return "It happens only with no user interface, where commands are seldom given."
	case f.trace.CutFile != "" && f.Code != evidence.Overwrote && repeatHas(f, func(step scenario.Step) bool { return step.Action == scenario.CutFile }):
		return "It happens once " + f.trace.CutFile + " has been cut short, as by a crash or a full disk."
	case f.trace.Intent == scenario.Hostile && !f.IsFatal() && !f.Certain && !slices.Contains(harms, f.Code):
		return "It happens with an argument that is empty or odd, and that the schema allows."
	case askedModel(f.trace) && !f.Certain && f.RaisedBy == evidence.ByEngine && f.Class == "TypeError" && !f.IsFatal():
		return "The package had asked a model, whose made-up answer may be the cause."
	}
	for _, step := range f.Repeat.Scenario.Steps {
		if step.Action == scenario.Activate {
			return "The package had not offered " + step.Input + " to the model; the tour activated it."
		}
	}
	return ""
}

func repeatHas(f fault, matches func(scenario.Step) bool) bool {
	return slices.ContainsFunc(f.Repeat.Scenario.Steps, matches)
}

// askedModel reports whether the package made a request of its own to the model. Pi makes one to compact or to go back.
func askedModel(t evidence.Trace) bool {
	return t.Effects.SideRequests > 0 && t.Action != scenario.Do
}

func withScreen(detail, screen string) string {
	if screen == "" {
		return detail
	}
	return strings.TrimSpace(detail + "\nThe last screen:\n" + screen)
}

// denialAdvice says what to do about something that the sandbox refused.
func denialAdvice(d evidence.Denial) string {
	switch {
	case d.Grant != "":
		return fmt.Sprintf("the sandbox denies %s. If that is meant, allow it in piverify.yaml with `%s`.", cmp.Or(d.Target, "looking up a name"), d.Grant)
	case d.Kind == "read" || d.Kind == "write":
		return "the sandbox denies writes outside its own HOME, project and temp folders, and reads of your checkout and real HOME. " +
			"Build paths from os.homedir(), os.tmpdir(), ctx.cwd or import.meta.url."
	}
	return fmt.Sprintf("the sandbox denies this (%s %s), and no grant allows it. Catch the refusal.", d.Kind, d.Target)
}
