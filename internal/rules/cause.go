package rules

import (
	"regexp"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// IsFault reports whether an error is the package's fault, rather than a refusal or nothing at all.
//
//   - Pi dying or not answering is a fault, even of a refused connection or a missing program, since users meet those.
//   - An error that the engine or Node raised is a fault once it reaches Pi, the user or the model.
//   - What the package throws on purpose, or passes on from the world, is a refusal of made-up input.
//     In a step that somebody meant, Pi shows it as an error, and it is a fault too.
//   - What the package catches and does not show is nothing.
//   - The breach of one of Pi's duties is a fault, though nothing is thrown.
//   - In a world that is made up or failing, less counts: see holdsInAnyWorld.
func IsFault(t evidence.Trace, e evidence.Error) bool {
	switch {
	case e.Went == evidence.Caught, e.Origin == evidence.OpenHandle:
		return false
	case t.Intent == scenario.Supplied, t.Intent != scenario.Valid && t.Fault != "":
		return holdsInAnyWorld(t, e)
	case e.Went == evidence.Noticed:
		return true
	case e.Went == evidence.Shown, e.Origin == evidence.Server, e.Origin == evidence.Stream, e.Origin == evidence.Login:
		return isBug(e)
	case e.Went == evidence.Stuck && e.Origin == evidence.Background && slices.ContainsFunc(t.Errors, isLongResult):
		return false // Pi is busy drawing that result, whose length has its own finding.
	case t.Intent == scenario.Valid:
		return e.Origin != evidence.ToolCall // A scenario says how each of its calls must end.
	case isSealsDoing(e) && e.Denial.Kind != deniedConnection:
		return false
	case e.Went == evidence.EndedPi && e.Origin != evidence.Load:
		return t.Ended.ExitCode != 0 // A command may be there to quit.
	case e.IsFatal(), slices.Contains(neverRefuse, e.Origin):
		return true
	case e.Origin == evidence.Reload, e.Origin == evidence.Panel:
		return e.RaisedBy != evidence.ByWorld
	}
	return isBug(e)
}

// holdsInAnyWorld reports whether an error is a fault whatever the shape of the replies, files and
// output that the package was given. A tool may fail when its service does, and Pi must live on.
func holdsInAnyWorld(t evidence.Trace, e evidence.Error) bool {
	switch {
	case e.Evaluated, isSealsDoing(e):
		return false
	case e.Certain, slices.Contains(harms, e.Code):
		return true
	case t.Fault == scenario.HugePage:
		return e.Code == evidence.LongResult
	case t.Fault == scenario.Hung:
		return e.Code == evidence.AbortIgnored || e.Went == evidence.Stuck && e.Origin == evidence.Hook
	}
	return t.Fault != "" && e.Went == evidence.Uncaught && (e.RaisedBy == evidence.ByWorld || e.RaisedBy == evidence.ByPackage || e.Class == "SyntaxError")
}

// harms are the codes that no shape of made-up data excuses.
var harms = []string{evidence.CodeStale, evidence.CodeTooEarly, evidence.CodeWideLine, evidence.Overwrote, evidence.RanAsShell, evidence.KeyShown, evidence.KeySent}

func isLongResult(e evidence.Error) bool { return e.Code == evidence.LongResult }

// neverRefuse are the origins that have no input to refuse.
var neverRefuse = []evidence.Origin{evidence.RenderCall, evidence.RenderResult, evidence.Renderer, evidence.Component, evidence.Mount, evidence.Leak}

const deniedConnection = "connect"

// isSealsDoing reports whether an error came of a denial that users would not meet.
func isSealsDoing(e evidence.Error) bool { return e.Denial != nil && !e.Denial.Anyway }

// isBug reports whether an error is a mistake in the code, wherever it went.
func isBug(e evidence.Error) bool {
	switch {
	case e.Evaluated:
		return false // Some tools are there to run the text that they are given.
	case e.AfterMadeUp && e.Class != "ReferenceError":
		return false // The shape of the reply may be the cause.
	case e.Denial != nil:
		return e.Denial.Anyway && (e.Code == "EACCES" || e.Code == "EPERM") // The path is in the author's checkout.
	case slices.Contains(misuses, e.Code):
		return true
	case e.Code == evidence.CodeNoModule:
		// The module may be one that the tour made up, or that its project lacks.
		return e.RaisedBy != evidence.ByPackage && !e.NamesProject
	case e.Code == "ENOENT":
		return e.NamesOwnPath && e.Went != evidence.Shown
	}
	return e.RaisedBy == evidence.ByEngine && !rejectsText(e)
}

// misuses are the codes of the host's errors that no input can cause.
var misuses = []string{
	evidence.CodeStale, evidence.CodeTooEarly, evidence.CodeMisuse, evidence.CodeNoParse, evidence.CodeNoStream, evidence.CodeNotGiven, evidence.CodeBusy,
}

var (
	// valueCodes are Node's codes for a value of the right type that it cannot use, and for what the system or a peer refused.
	valueCodes = regexp.MustCompile(`^ERR_(INVALID_(URL|FILE_URL|URI|ARG_VALUE|CHAR|HTTP_TOKEN|PROTOCOL|IP_ADDRESS|ADDRESS)|OUT_OF_RANGE|UNKNOWN_|UNESCAPED|` +
		`SOCKET_|CRYPTO|OSSL|SSL|TLS|PROXY|SQLITE|FS_|ENCODING|PARSE_ARGS|ACCESS_DENIED|CHILD_PROCESS_STDIO|STREAM_(PREMATURE|DESTROYED)|SCRIPT_EXECUTION|SYSTEM_ERROR)`)
	// parsers are the engine's functions that raise a RangeError or a TypeError for a text that is no date, zone, locale or number.
	parsers = regexp.MustCompile(`^(Date\.|Temporal\.|BigInt$|Locale$|DisplayNames|Collator|Segmenter|\w+Format\b)|\.?to(ISO|Locale\w*)String$|getCanonicalLocales$`)
)

// rejectsText reports whether the engine or Node raised an error because a text did not parse.
func rejectsText(e evidence.Error) bool {
	return e.Class == "SyntaxError" || e.Class == "URIError" || valueCodes.MatchString(e.Code) || parsers.MatchString(e.Thrower)
}

// FaultKeys returns the keys of the faults in some traces.
func FaultKeys(traces evidence.Traces) (keys []string) {
	for _, t := range traces {
		for _, e := range t.Errors {
			if IsFault(t, e) {
				keys = slicex.AppendNew(keys, e.Key())
			}
		}
	}
	return keys
}

// MayComeOfUpgrade reports whether an error after an upgrade is a fault, or is of a kind that saved
// state brings about: a hook that throws as Pi starts, or a text that does not parse.
func MayComeOfUpgrade(upgrade *evidence.Upgrade, t evidence.Trace, e evidence.Error) bool {
	badState := t.Action == "" && e.Origin == evidence.Hook || e.Class == "SyntaxError"
	return IsFault(t, e) || badState && e.Went == evidence.ToPi && e.RaisedBy != evidence.ByWorld && !slices.Contains(upgrade.Thrown, e.Message)
}
