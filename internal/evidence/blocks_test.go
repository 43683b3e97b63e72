package evidence

import (
	"testing"

	"github.com/piverify/piverify/report"
)

func TestBlocksGrowOnlyByWhatHadNotRun(t *testing.T) {
	var blocks Blocks
	for i, c := range []struct {
		ranges []Range
		grew   bool
		count  report.Count
	}{
		{[]Range{{0, 100, 0}}, false, report.Count{Total: 1}},
		{[]Range{{0, 100, 1}, {10, 20, 0}}, true, report.Count{Total: 2, Ran: 1}},
		// V8 names a block that ran before, once it has not.
		{[]Range{{0, 100, 1}, {10, 20, 0}, {50, 60, 0}}, false, report.Count{Total: 3, Ran: 2}},
		// In another Pi the first block runs with its function, and is not named.
		{[]Range{{0, 100, 1}}, true, report.Count{Total: 3, Ran: 3}},
	} {
		if grew := blocks.Add([]Account{{File: "index.ts", Ranges: c.ranges}}); grew != c.grew || blocks.Count() != c.count {
			t.Errorf("account %d: grew is %v, and the count %+v", i, grew, blocks.Count())
		}
	}
}
