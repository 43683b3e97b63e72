package evidence

import (
	"cmp"
	"slices"

	"github.com/piverify/piverify/internal/source/functions"
	"github.com/piverify/piverify/report"
)

// EntryPointKinds are the kinds of thing that Pi calls or selects, in the order of a report.
var EntryPointKinds = []string{Tools, Commands, Hooks, Shortcuts, Renderers, Flags, Providers, MCPServers}

// Coverage is what ran of a package on one Pi, over all its processes.
type Coverage struct {
	// EntryPoints is empty for a Pi whose loader could not be read.
	EntryPoints []EntryPoint `json:",omitempty"`
	// Draws says that its code has a component, a widget or the like, and Terminal that it ran in a terminal.
	Draws, Terminal bool `json:",omitempty"`
	// Measured says that Functions is known. Otherwise Unavailable says why V8 could not be asked, if that is the cause.
	Measured    bool   `json:",omitempty"`
	Unavailable string `json:",omitempty"`
	// Functions has the functions of each file that Pi can load.
	Functions map[string][]Function `json:",omitempty"`
	// Blocks counts those that V8 has named.
	Blocks report.Count `json:",omitzero"`
	// Placed has V8's accounts at the author's lines, if they were asked for.
	Placed []Placed `json:"-"`
	// Uncounted are the files whose functions could not be listed, or matched with what V8 ran.
	Uncounted []string `json:",omitempty"`
	// Selective says that --run chose what to play, so the figures say little of the package.
	Selective bool `json:",omitempty"`
	// Lost counts the processes that were killed before they could say which functions had run.
	Lost int `json:",omitempty"`
}

// An EntryPoint is something that a package registered, and whether Pi called it.
type EntryPoint struct {
	Kind, Name string
	Ran        bool `json:",omitempty"`
}

// A Function is a function in the author's code. Line and Column are where it starts.
type Function struct {
	Name         string `json:",omitempty"`
	Line, Column int
	Ran          bool `json:",omitempty"`
}

// Calls are what ran of the package in one process. They are summed up in a Coverage, and not saved.
type Calls struct {
	EntryPoints []EntryPoint
	Terminal    bool
	// Unavailable says why V8 could not be asked.
	Unavailable string
	// Functions has the called functions of each file that was loaded. It is nil if V8 gave no account.
	Functions map[string][]Position
	Blocks    []Account
	Placed    []Placed
	// Unplaced are the loaded files whose code could not be matched with the author's.
	Unplaced []string
}

// A Position identifies a function in its file.
type Position = functions.Position

// AddEntryPoints adds to a list that has each entry point once. One has run if any account says so.
func AddEntryPoints(list []EntryPoint, more ...EntryPoint) []EntryPoint {
	for _, e := range more {
		if i := slices.IndexFunc(list, func(known EntryPoint) bool { return known.Kind == e.Kind && known.Name == e.Name }); i >= 0 {
			list[i].Ran = list[i].Ran || e.Ran
		} else {
			list = append(list, e)
		}
	}
	return list
}

// MergeFunctions joins the measurements of some runs: a function has run if it did in any. It is nil if none was measured.
func MergeFunctions(runs []*Run) (files map[string][]Function) {
	for _, r := range runs {
		if r.Coverage.Measured && files == nil {
			files = map[string][]Function{}
		}
		for file, functions := range r.Coverage.Functions {
			files[file] = AddFunctions(files[file], functions...)
		}
	}
	return files
}

// CountFunctions counts some functions, and those of them that ran.
func CountFunctions(functions []Function) report.Count {
	ran := slices.DeleteFunc(slices.Clone(functions), func(f Function) bool { return !f.Ran })
	return report.Count{Total: len(functions), Ran: len(ran)}
}

// AddFunctions returns the functions of both lists in the order of their file, each once.
func AddFunctions(list []Function, more ...Function) []Function {
	var merged []Function
	for _, f := range slices.SortedStableFunc(slices.Values(slices.Concat(list, more)), compareFunctions) {
		if last := len(merged) - 1; last >= 0 && compareFunctions(merged[last], f) == 0 {
			merged[last].Ran = merged[last].Ran || f.Ran
		} else {
			merged = append(merged, f)
		}
	}
	return merged
}

func compareFunctions(a, b Function) int {
	return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
}

// WhyNotMeasured explains why none of some runs has a count of functions.
func WhyNotMeasured(runs []*Run) string {
	for _, r := range runs {
		if r.Coverage.Unavailable != "" {
			return "V8's inspector is not available in Pi " + r.Pi + ": " + r.Coverage.Unavailable
		}
	}
	return "no Pi process told which functions had run"
}
