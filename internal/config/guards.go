package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/jsonx"
)

// guards reads tables. The rows that stand in none make up the first.
func (d *decoder) guards(n *node) []scenario.Scenario {
	tables := []scenario.Scenario{{File: d.rel, Line: n.Line, Mode: scenario.RPC}}
	for _, item := range listOf(n, func(item *node) *node { return item }) {
		if item.Get("rows") == nil {
			tables[0].Guards = append(tables[0].Guards, d.guard(item))
			continue
		}
		d.object(item, "guards")
		tables = append(tables, scenario.Scenario{
			Name: d.nonBlank(item.Get("name")), File: d.rel, Line: item.Line, Mode: scenario.RPC, Pi: d.piRange(item.Get("pi")),
			World: d.world(item), Guards: listOf(item.Get("rows"), d.guard),
		})
	}
	tables = slices.DeleteFunc(tables, func(table scenario.Scenario) bool { return len(table.Guards) == 0 })
	return d.named(tables, func(i int) string { return strings.TrimSuffix(fmt.Sprint("guards ", i+1), " 1") })
}

func (d *decoder) guard(n *node) scenario.Guard {
	d.object(n, "guard")
	guard := scenario.Guard{
		Name: d.nonBlank(n.Get("name")), Line: n.Line,
		Block:   d.expectsBlock(d.oneOf(n, "a guard", "expect")),
		Reason:  d.optionalMatcher(n.Get("reason"), matcherFields{}),
		Entries: listOf(n.Get("entries"), d.entry),
		UI:      d.ui(n.Get("ui")),
	}
	if call := d.oneOf(n, "a guard", "bash", "calls"); call.Key == "bash" {
		d.forbid(n, "goes with calls, and not with bash", "write `calls: bash` and put the command under `with`.", "with")
		guard.Tool, guard.With = "bash", map[string]any{"command": d.nonBlank(call)}
		guard.Name = cmp.Or(guard.Name, call.Text)
	} else {
		guard.Tool, guard.With = d.nonBlank(call), d.arguments(n.Get("with"))
		guard.Name = cmp.Or(guard.Name, guard.Tool+" "+jsonx.String(guard.With))
	}
	if !guard.Block {
		d.forbid(n, "is only given for a call that is blocked", "remove it, or expect block.", "reason")
	}
	if cwd := n.Get("cwd"); cwd != nil {
		guard.Cwd = d.sandboxPath(cwd, d.nonBlank(cwd), false)
	}
	return guard
}

func (d *decoder) expectsBlock(n *node) bool {
	if isBareWord(n, "blocked") || isBareWord(n, "allowed") {
		return n.Text == "blocked"
	}
	return d.choice(n, "block", "allow") == "block"
}

func (d *decoder) entry(n *node) scenario.Entry {
	d.object(n, "entry")
	kind := d.oneOf(n, "an entry", "type", "user", "assistant")
	if kind.Key == "type" {
		return scenario.Entry{Type: d.nonBlank(kind), Data: value(n.Get("data"))}
	}
	d.forbid(n, "goes with type", "remove it.", "data")
	return scenario.Entry{Role: kind.Key, Text: d.nonBlank(kind)}
}
