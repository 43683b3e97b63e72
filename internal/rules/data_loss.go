package rules

import (
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "data-loss", Severity: report.Warning,
			Summary: "Two calls at once lose what one of them wrote.",
			Explanation: "Pi runs the calls of one reply at once. The tour calls a tool that writes a file twice in turn and twice at once, and compares " +
				"how much the file grows.",
			Example: `await writeFile(file, JSON.stringify([...JSON.parse(await readFile(file, "utf8")), note]));`,
			Fix:     "Read and write inside `withFileMutationQueue`, or give the tool `executionMode: \"sequential\"`.",
		},
		Needs:    []evidence.Kind{evidence.OfTour, evidence.OfScenarios},
		CheckRun: checking(dataLossWordings), Compare: []comparison{overlaps},
	})
}

var dataLossWordings = map[string]wording{
	evidence.LostWrite: {
		message: "{source} loses a write when the model calls it twice in one reply. Two calls at once add as much to its file as one.",
		fix:     `read and write inside withFileMutationQueue(path, …), which Pi exports, or give the tool executionMode: "sequential".`, detail: "The file is {value}.",
	},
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
