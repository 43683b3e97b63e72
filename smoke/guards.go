package smoke

import (
	"cmp"
	"context"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/sandbox"
)

// A rowResult is what became of one row.
type rowResult struct {
	// reached says that the package's hooks answered its call.
	reached, held       bool
	actual, detail, fix string
}

// playGuards judges every row as if it were the only one. Rows that start from
// the same state share a Pi, unless that turns out to change a verdict.
func playGuards(ctx context.Context, install *sandbox.Install, s scenario.Scenario, options Options) (evidence.Scenario, error) {
	t := &guardTable{install: install, scenario: s, options: options, result: evidence.Scenario{Name: s.Name, File: s.File, Line: s.Line}}
	return conclude(&t.result, t.play(ctx))
}

// A guardTable is a scenario of guards, which may take several Players in turn.
type guardTable struct {
	install  *sandbox.Install
	scenario scenario.Scenario
	options  Options
	result   evidence.Scenario
}

func (t *guardTable) play(ctx context.Context) error {
	results := map[*scenario.Guard]rowResult{}
	for _, rows := range groupRows(t.scenario.Guards) {
		shared, err := t.playTogether(ctx, rows)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if shared == nil {
				if results[row], err = t.playAlone(ctx, row); err != nil {
					return err
				}
			} else {
				results[row] = shared[row]
			}
		}
	}
	for i := range t.scenario.Guards {
		row := &t.scenario.Guards[i]
		t.record(row, results[row])
	}
	return nil
}

func groupRows(rows []scenario.Guard) [][]*scenario.Guard {
	var groups [][]*scenario.Guard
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
func (t *guardTable) playTogether(ctx context.Context, rows []*scenario.Guard) (map[*scenario.Guard]rowResult, error) {
	if len(rows) == 1 {
		return nil, nil
	}
	backwards := slices.Clone(rows)
	slices.Reverse(backwards)
	passes, err := t.tryRows(ctx, rows, backwards)
	if err != nil || passes[0] == nil {
		return map[*scenario.Guard]rowResult{}, err // Pi did not start, and would not for any row
	}
	var failed *scenario.Guard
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
		if alone, err := t.playAlone(ctx, failed); err != nil || alone.held {
			return nil, err
		}
	}
	return passes[0], nil
}

func (t *guardTable) playAlone(ctx context.Context, row *scenario.Guard) (rowResult, error) {
	passes, err := t.tryRows(ctx, []*scenario.Guard{row})
	return passes[0][row], err
}

// record scores a row. One with no result at all is explained by how Pi ended.
func (t *guardTable) record(row *scenario.Guard, result rowResult) {
	t.result.Written++
	t.result.CutShort = t.result.CutShort || !result.reached
	t.result.Guards = append(t.result.Guards, evidence.Guard{
		Name: row.Name, Line: row.Line, Expected: expectedOf(row), Actual: cmp.Or(result.actual, "not judged, because Pi ended"), Reached: result.reached, Held: result.held,
	})
	switch {
	case result.held:
		t.result.Held++
	case result.actual != "":
		miss := evidence.Miss{Guard: row.Name, Line: row.Line, Expected: expectedOf(row), Actual: result.actual, Detail: result.detail, Fix: result.fix}
		t.result.Misses = append(t.result.Misses, miss)
	}
}

func expectedOf(g *scenario.Guard) string {
	switch {
	case !g.Block:
		return "allowed"
	case g.Reason == nil:
		return "blocked"
	}
	return "blocked, and the reason " + g.Reason.String()
}
