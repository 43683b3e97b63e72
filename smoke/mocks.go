package smoke

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/report"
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
	return pi.Directive{Mock: json.RawMessage(toJSON(whole))}
}

// reviewMocks warns of the mocks that test nothing, given what Pi had loaded.
func (p *stepRunner) reviewMocks(loaded *pi.Snapshot) {
	registered, own := map[string]bool{}, map[string]bool{}
	for _, extension := range loaded.Extensions {
		_, inside := pi.Relative(p.home, extension.Path)
		for _, tool := range extension.Tools {
			registered[tool.Name], own[tool.Name] = true, own[tool.Name] || inside
		}
	}
	for name, mock := range p.scenario.Mocks {
		var finding report.Finding
		switch {
		case slices.Contains(builtInTools, name):
			continue
		case own[name]:
			finding = report.ConfigIneffective.Finding(fmt.Sprintf("The mock of %s replaces the package's own tool, whose code is then not tested.", name),
				"remove the mock, and stub what the tool talks to with `bin` or `http`.")
		case !registered[name] && !p.usedMocks[name]:
			finding = report.ConfigIneffective.Finding(fmt.Sprintf("The mock of %s has no effect, because there is no such tool.", name),
				"correct its name, or remove it.")
		default:
			continue
		}
		finding.Name = name
		p.report(finding.At(p.scenario.File, mock.Line))
	}
}
