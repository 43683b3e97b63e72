package verdict

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

// coverage counts what ran on any Pi. It is nil for a package of which Pi loaded no code.
func coverage(p *evidence.Package) *report.Coverage {
	if !slices.ContainsFunc(p.Runs, func(r *evidence.Run) bool { return r.Inventory() != nil && len(r.Loaded.Of(evidence.Extensions)) > 0 }) {
		return nil
	}
	counts := map[string]report.Count{}
	for _, e := range entryPoints(p) {
		counts[e.Kind] = counts[e.Kind].Plus(one(e.Ran))
	}
	c := &report.Coverage{
		Tools: counts[evidence.Tools], Commands: counts[evidence.Commands], Hooks: counts[evidence.Hooks],
		Shortcuts: counts[evidence.Shortcuts], Renderers: counts[evidence.Renderers],
	}
	files := evidence.MergeFunctions(p.Runs)
	if files == nil {
		c.NotMeasured = evidence.WhyNotMeasured(p.Runs)
		return c
	}
	c.Functions = &report.Count{}
	if most := slices.MaxFunc(p.Runs, func(a, b *evidence.Run) int { return a.Coverage.Blocks.Ran - b.Coverage.Blocks.Ran }); most.Coverage.Blocks.Total > 0 {
		c.Blocks = new(most.Coverage.Blocks)
	}
	accounts := map[string][][]evidence.PlacedRange{}
	for _, r := range p.Runs {
		for _, placed := range r.Coverage.Placed {
			accounts[placed.File] = append(accounts[placed.File], placed.Ranges)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file := fileCoverage(name, files[name])
		// V8 has no account of a file that was never loaded.
		if file.Unrun = evidence.Unrun(accounts[name]); len(accounts) > 0 && accounts[name] == nil && file.Functions.Ran == 0 {
			file.Unrun = []report.Stretch{{Start: [2]int{1, 0}, End: [2]int{math.MaxInt32, 0}}}
		}
		c.Files, *c.Functions = append(c.Files, file), c.Functions.Plus(file.Functions)
	}
	return c
}

func one(ran bool) report.Count {
	if ran {
		return report.Count{Total: 1, Ran: 1}
	}
	return report.Count{Total: 1}
}

func fileCoverage(name string, functions []evidence.Function) report.FileCoverage {
	file := report.FileCoverage{File: name, Functions: evidence.CountFunctions(functions), NotRun: []report.Function{}, Run: []report.Function{}}
	for _, f := range functions {
		list := &file.NotRun
		if f.Ran {
			list = &file.Run
		}
		*list = append(*list, report.Function{Name: cmp.Or(f.Name, report.Anonymous), Line: f.Line})
	}
	return file
}

// coverageNotes say what the count of functions leaves out, and when it was not held to the expectation.
func coverageNotes(p *evidence.Package) (notes []string) {
	var uncounted []string
	lost := 0
	for _, r := range p.Runs {
		if r.Coverage.Measured {
			uncounted, lost = slicex.AppendNew(uncounted, r.Coverage.Uncounted...), lost+r.Coverage.Lost
		}
	}
	if p.Expect.Coverage.Percent > 0 && slices.ContainsFunc(p.Runs, func(r *evidence.Run) bool { return r.Coverage.Selective }) {
		notes = append(notes, "The expected coverage was not checked, since --run plays only a part.")
	}
	if len(uncounted) > 0 {
		notes = append(notes, "Coverage leaves out these files, which are too large or could not be matched with what ran: "+evidence.List(uncounted)+".")
	}
	if lost > 0 {
		notes = append(notes, fmt.Sprintf("More functions may have run than are counted: %d of Pi's processes ended before V8 could be asked.", lost))
	}
	return notes
}
