package smoke

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/slicex"
)

func (p *Player) mock(call evidence.Call) pi.Directive {
	mock, mocked := p.scenario.Mocks[call.Name]
	if !mocked {
		return pi.Directive{}
	}
	p.usedMocks[call.Name] = true
	meets := p.meets(match.ValueItem(gjson.ParseBytes(call.Arguments)), nil)
	i := slices.IndexFunc(mock.Results, func(result scenario.MockResult) bool { return result.If == nil || meets(mock.Line, *result.If) })
	if i < 0 {
		p.unmatched[call.ID] = true
		p.fault(mock.Line, fmt.Sprintf("no mock of %s matches a call, which was not run", call.Name),
			"add a result for it, or end the list with one that has no `if`; `real: true` runs the tool.", match.Clip(string(call.Arguments)))
		return pi.Directive{Withhold: true}
	}
	result := mock.Results[i]
	if result.From != nil {
		var ok bool
		if result, ok = compute(p, result.From, match.ValueItem(gjson.ParseBytes(call.Arguments))); !ok {
			p.unmatched[call.ID] = true
			return pi.Directive{Withhold: true}
		}
	}
	if result.Real {
		return pi.Directive{}
	}
	vars := variables{"args": gjson.ParseBytes(call.Arguments)}
	maps.Copy(vars, p.vars)
	for _, ref := range vars.unknown(jsonx.String([]any{result.Content, result.Details})) {
		if strings.HasPrefix(ref, "${args.") {
			p.ineffective(mock.Line, fmt.Sprintf("the mock of %s uses %s, and the call has no such argument", call.Name, ref), "correct the argument's name.")
		}
	}
	whole := map[string]any{"content": append([]any{}, slicex.Map(result.Content, vars.contentBlock)...), "isError": result.Error}
	if result.Details != nil {
		whole["details"] = vars.value(result.Details)
	}
	return pi.Directive{Mock: json.RawMessage(jsonx.String(whole))}
}

// contentBlock expands a block, whose text stays text even if it is one reference to a number.
func (v variables) contentBlock(block any) any {
	fields, _ := block.(map[string]any)
	text, isText := fields["text"].(string)
	if !isText {
		return v.value(block)
	}
	expanded := v.object(fields)
	expanded["text"] = v.text(text)
	return expanded
}

// recordMocks notes whose tool each mock replaces, given what Pi had loaded.
func (p *Player) recordMocks(loaded *pi.Snapshot) {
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
