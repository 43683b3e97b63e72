package smoke

import (
	"cmp"
	"context"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/jsonx"
)

// A rowResult is what became of one row.
type rowResult struct {
	// reached says that the package's hooks answered its call.
	reached, held       bool
	actual, detail, fix string
}

// playGuards judges every row as if it were the only one. Rows that start from
// the same state share a Pi, unless that turns out to change a verdict.
func (r *scenarioRun) playGuards(ctx context.Context) error {
	results := map[*Guard]rowResult{}
	for _, rows := range groupRows(r.scenario.Guards) {
		shared, err := r.playTogether(ctx, rows)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if shared == nil {
				if results[row], err = r.playAlone(ctx, row); err != nil {
					return err
				}
			} else {
				results[row] = shared[row]
			}
		}
	}
	for i := range r.scenario.Guards {
		row := &r.scenario.Guards[i]
		r.record(row, results[row])
	}
	return nil
}

func groupRows(rows []Guard) [][]*Guard {
	var groups [][]*Guard
	index := map[string]int{}
	for i := range rows {
		key := jsonx.String([]any{rows[i].Cwd, rows[i].Entries})
		if _, seen := index[key]; !seen {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], &rows[i])
	}
	return groups
}

// playTogether judges rows in one Pi, and returns nil if they influence each
// other. A hook that remembers earlier calls shows itself when the rows are
// played backwards in a new session, or when one that failed is played alone.
func (r *scenarioRun) playTogether(ctx context.Context, rows []*Guard) (map[*Guard]rowResult, error) {
	if len(rows) == 1 {
		return nil, nil
	}
	backwards := slices.Clone(rows)
	slices.Reverse(backwards)
	passes, err := r.tryRows(ctx, rows, backwards)
	if err != nil || passes[0] == nil {
		return map[*Guard]rowResult{}, err // Pi did not start, and would not for any row
	}
	var failed *Guard
	for _, row := range rows {
		first, judged := passes[0][row]
		second, judgedAgain := passes[1][row]
		if !judged || !judgedAgain || first.held != second.held {
			return nil, nil
		}
		if !first.held && failed == nil && row != rows[0] {
			failed = row
		}
	}
	if failed != nil {
		if alone, err := r.playAlone(ctx, failed); err != nil || alone.held {
			return nil, err
		}
	}
	return passes[0], nil
}

func (r *scenarioRun) playAlone(ctx context.Context, row *Guard) (rowResult, error) {
	passes, err := r.tryRows(ctx, []*Guard{row})
	return passes[0][row], err
}

// record scores a row. One with no result at all is explained by how Pi ended.
func (r *scenarioRun) record(row *Guard, result rowResult) {
	r.result.Written++
	r.result.CutShort = r.result.CutShort || !result.reached
	r.result.Guards = append(r.result.Guards, evidence.Guard{
		Name: row.Name, Line: row.Line, Expected: row.expected(), Actual: cmp.Or(result.actual, "not judged, because Pi ended"), Reached: result.reached, Held: result.held,
	})
	if result.actual != "" {
		r.settle(true, result.held, func() evidence.Miss {
			return evidence.Miss{Guard: row.Name, Line: row.Line, Expected: row.expected(), Actual: result.actual, Detail: result.detail, Fix: result.fix}
		})
	}
}

func (g *Guard) expected() string {
	switch {
	case !g.Block:
		return "allowed"
	case g.Reason == nil:
		return "blocked"
	}
	return "blocked, and the reason " + g.Reason.String()
}
