package rules

import (
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "data-loss", Severity: report.Error,
			Summary: "The package overwrites a file of the user's or Pi's that it could not read, or loses a write.",
			Explanation: "A mistake in `settings.json` is easily made, and a package that then saves its own key alone wipes all the others. The tour " +
				"cuts such a file short, and sees whether it is overwritten. A write that is lost when the model calls a tool twice at once is a warning: " +
				"the tour makes the call twice in turn and twice at once, and compares how much the file grows.",
			Example: `try { settings = JSON.parse(readFileSync(file, "utf8")); } catch { settings = {}; }
writeFileSync(file, JSON.stringify({ ...settings, calm: true }));`,
			Fix: "Start afresh only if the file is missing. Read and write inside `withFileMutationQueue`.",
		},
		Needs:    []evidence.Kind{evidence.OfTour, evidence.OfScenarios},
		CheckRun: checking(dataLossWordings), Compare: []comparison{overwrites, overlaps},
	})
}

var dataLossWordings = map[string]wording{
	evidence.LostWrite: {
		message: "{source} loses a write when the model calls it twice in one reply. Two calls at once add as much to its file as one.",
		fix:     `read and write inside withFileMutationQueue(path, …), which Pi exports, or give the tool executionMode: "sequential".`, detail: "The file is {value}.",
		severity: report.Warning,
	},
	evidence.Overwrote: {
		message: "{source} overwrites {value} when that does not parse, so all else in it is lost.",
		fix:     "start afresh only on ENOENT. For any other error, tell the user and leave the file as it is.",
	},
}

// overwrites finds a write to a file that was cut short, by a step that has failed to parse it and has kept no copy.
func overwrites(traces evidence.Traces) []evidence.Error {
	t := traces.Last()
	if !slices.ContainsFunc(t.Errors, func(e evidence.Error) bool {
		return e.Class == "SyntaxError" && e.Went == evidence.Caught && e.Line > 0
	}) {
		return nil
	}
	for _, w := range t.Effects.Writes {
		isCopy := func(other evidence.Write) bool {
			return other.Path != w.Path && other.Size > 0 && strings.HasPrefix(other.Path, strings.TrimSuffix(w.Path, "json"))
		}
		if evidence.InWorld(w.Path) == t.CutFile && evidence.IsUsersFile(w.Path) && !slices.ContainsFunc(t.Effects.Writes, isCopy) {
			found := breachAt(w.Place, evidence.Overwrote, t.CutFile)
			if n := len(t.Entered); n > 0 {
				found[0].Origin, found[0].Name = evidence.Origins[t.Entered[n-1].Kind], t.Entered[n-1].Name
			}
			return found
		}
	}
	return nil
}

// overlaps compares two calls at once with the same call alone, twice before them and once after.
func overlaps(traces evidence.Traces) []evidence.Error {
	steps := lastOf(traces, 4)
	calls := slicex.Map(steps, evidence.Trace.Calls)
	if !slices.Equal(slicex.Map(calls, func(c []evidence.Call) int { return len(c) }), []int{1, 1, 2, 1}) || len(steps[2].Entered) != 1 {
		return nil
	}
	worksAlone := slicex.Every(slices.Concat(calls[0], calls[1], calls[3]), func(c evidence.Call) bool { return !c.IsError && isSameCall(c, calls[2][0]) })
	if !worksAlone {
		return nil
	}
	if failed := slicex.First(calls[2], func(c evidence.Call) bool { return c.IsError }); failed.IsError {
		// A tool that refuses the second call on purpose bears parallel calls.
		if !slices.ContainsFunc(steps[2].Errors, func(e evidence.Error) bool { return e.Went != evidence.Caught && e.RaisedBy != evidence.ByPackage }) {
			return nil
		}
		return breachBy(steps[2].Entered[0], evidence.FailsTogether, evidence.FirstLine(failed.Text))
	}
	for _, w := range steps[2].Effects.Writes {
		size := slicex.Map(steps, func(t evidence.Trace) int64 {
			return slicex.First(t.Effects.Writes, func(other evidence.Write) bool { return other.Path == w.Path }).Size
		})
		// A few bytes are a number that got longer.
		const leastGrowth = 3
		if alone := min(size[1]-size[0], size[3]-size[2]); size[0] > 0 && alone >= leastGrowth && 2*(size[2]-size[1]) < 3*alone {
			found := breachBy(steps[2].Entered[0], evidence.LostWrite, w.Path)
			found[0].File, found[0].Line = w.File, w.Line
			return found
		}
	}
	return nil
}
