package scaffold

import (
	"context"
	"slices"
	"sync"

	"github.com/piverify/piverify/inspect"
	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/pipeline"
	"github.com/piverify/piverify/report"
)

// survey verifies the packages as they are. It describes them only if all pass.
func survey(ctx context.Context, options pipeline.Options) ([]member, *report.Report, error) {
	type run struct{ target, pi string }
	var mu sync.Mutex
	registered := map[run][]inspect.Tool{}
	options.Inspected = func(target, pi string, result inspect.Result) {
		mu.Lock()
		defer mu.Unlock()
		registered[run{target, pi}] = result.Tools
	}
	result, err := pipeline.Run(ctx, options)
	if err != nil || result.Status != report.Passed {
		return nil, result, err
	}
	var members []member
	for _, p := range result.Packages {
		m := member{target: p.Target, key: p.Name}
		m.runs = slices.DeleteFunc(slices.Clone(p.Runs), func(r report.Run) bool { return r.Advisory || r.Inventory == nil })
		if len(m.runs) == 0 {
			continue
		}
		own, _ := config.Find(p.Dir) // the run has just read it
		m.configured = own != ""
		m.offered, _ = m.everywhere(tools)
		for _, tool := range registered[run{p.Target, m.runs[len(m.runs)-1].Pi}] {
			if slices.Contains(m.offered, tool.Name) {
				m.tools = append(m.tools, tool)
			}
		}
		members = append(members, m)
	}
	return members, result, nil
}
