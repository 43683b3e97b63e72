package evidence

import (
	"cmp"
	"slices"

	"github.com/piverify/piverify/report"
)

// A Placed is an [Account] at the author's lines. Its first range is the function's, or the whole file's.
type Placed struct {
	File   string
	Ranges []PlacedRange
}

// A PlacedRange is a function or a block, and whether it ran.
type PlacedRange struct {
	Start, End Position
	Ran        bool
}

// Unrun returns the code of one file that no account shows running. An inner function has its own say in what its text covers.
func Unrun(accounts [][]PlacedRange) (unrun []report.Stretch) {
	var edges []Position
	for _, r := range slices.Concat(accounts...) {
		edges = append(edges, r.Start, r.End)
	}
	edges = slices.Compact(slices.SortedFunc(slices.Values(edges), Position.Compare))
	index := func(p Position) int { i, _ := slices.BinarySearchFunc(edges, p, Position.Compare); return i }
	paint := func(canvas []bool, r PlacedRange, with bool) {
		for i := index(r.Start); i < index(r.End); i++ {
			canvas[i] = with
		}
	}
	// Each item stands for the text from one edge to the next.
	idle, ran := make([]bool, len(edges)), make([]bool, len(edges))
	outerFirst := func(a, b []PlacedRange) int {
		return cmp.Or(a[0].Start.Compare(b[0].Start), b[0].End.Compare(a[0].End))
	}
	accounts = slices.SortedFunc(slices.Values(accounts), outerFirst)
	for n, account := range accounts {
		if n == 0 || outerFirst(accounts[n-1], account) != 0 {
			paint(idle, account[0], true)
		}
		for _, r := range account {
			paint(ran, r, r.Ran)
		}
		for i := index(account[0].Start); i < index(account[0].End); i++ {
			idle[i] = idle[i] && !ran[i]
		}
	}
	for i := range edges {
		switch {
		case idle[i] && i > 0 && idle[i-1]:
			unrun[len(unrun)-1].End = edges[i+1]
		case idle[i]:
			unrun = append(unrun, report.Stretch{Start: edges[i], End: edges[i+1]})
		}
	}
	return unrun
}
