package smoke

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/sys/jsonx"
)

func (p *stepRunner) mock(call pi.Call) pi.Directive {
	mock, mocked := p.scenario.Mocks[call.Name]
	if !mocked {
		return pi.Directive{}
	}
	p.usedMocks[call.Name] = true
	i := slices.IndexFunc(mock.Results, func(result MockResult) bool {
		return result.If == nil || p.vars.matcher(*result.If).holdsOf(gjson.ParseBytes(call.Arguments))
	})
	if i < 0 {
		p.unmatched[call.ID] = true
		p.fault(mock.Line, fmt.Sprintf("no mock of %s matches a call, which was not run", call.Name),
			"add a result for it, or end the list with one that has no `if`; `real: true` runs the tool.", clip(string(call.Arguments)))
		return pi.Directive{Withhold: true}
	}
	result := mock.Results[i]
	if result.Real {
		return pi.Directive{}
	}
	whole := map[string]any{"content": p.vars.value(result.Content), "isError": result.Error}
	if result.Details != nil {
		whole["details"] = p.vars.value(result.Details)
	}
	return pi.Directive{Mock: json.RawMessage(jsonx.String(whole))}
}

// recordMocks notes whose tool each mock replaces, given what Pi had loaded.
func (p *stepRunner) recordMocks(loaded *pi.Snapshot) {
	registered, own := map[string]bool{}, map[string]bool{}
	for _, extension := range loaded.Extensions {
		_, inside := pi.Relative(p.home, extension.Path)
		for _, tool := range extension.Tools {
			registered[tool.Name], own[tool.Name] = true, own[tool.Name] || inside
		}
	}
	p.result.Mocks = nil
	for _, name := range slices.Sorted(maps.Keys(p.scenario.Mocks)) {
		if !slices.Contains(builtInTools, name) {
			mock := evidence.Mock{Tool: name, Line: p.scenario.Mocks[name].Line, Exists: registered[name] || p.usedMocks[name], Own: own[name]}
			p.result.Mocks = append(p.result.Mocks, mock)
		}
	}
}
