package evidence_test

import (
	"fmt"
	"testing"

	"github.com/piverify/piverify/internal/evidence"
)

func TestUnrunJoinsTheAccountsOfEveryProcess(t *testing.T) {
	lines := func(start, end int, ran bool) evidence.PlacedRange {
		return evidence.PlacedRange{Start: evidence.Position{start, 0}, End: evidence.Position{end, 0}, Ran: ran}
	}
	got := evidence.Unrun([][]evidence.PlacedRange{
		{lines(30, 40, false)},
		{lines(10, 20, true), lines(12, 14, false), lines(16, 18, false)},
		{lines(1, 99, true)},
		// V8 tells of a call once, and afterwards only of the blocks that are new.
		{lines(10, 20, false), lines(12, 13, true)},
		// A function may be called from before the place that defines it.
		{lines(33, 35, true)},
	})
	if want := "[{[13 0] [14 0]} {[16 0] [18 0]} {[30 0] [33 0]} {[35 0] [40 0]}]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}
