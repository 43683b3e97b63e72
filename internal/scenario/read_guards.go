package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/yamlread"
)

// Guards reads the tables of a `guards` key. The rows that stand in none make up the first.
func (d *Reader) Guards(n *node) []Scenario {
	tables := []Scenario{{File: d.Rel, Line: n.Line, Mode: RPC, Shared: d.Shared}}
	for _, item := range yamlread.ListOf(n, func(item *node) *node { return item }) {
		if item.Get("rows") == nil {
			tables[0].Guards = append(tables[0].Guards, d.guard(item))
			continue
		}
		d.Object(item, "guards")
		tables = append(tables, Scenario{
			Name: d.NonBlank(item.Get("name")), File: d.Rel, Line: item.Line, Mode: RPC, Pi: d.piRange(item.Get("pi")),
			World: d.world(item), Shared: d.Shared, Guards: yamlread.ListOf(item.Get("rows"), d.guard),
		})
	}
	tables = slices.DeleteFunc(tables, func(table Scenario) bool { return len(table.Guards) == 0 })
	return d.named(tables, func(i int) string { return strings.TrimSuffix(fmt.Sprint("guards ", i+1), " 1") })
}

func (d *Reader) guard(n *node) Guard {
	d.Object(n, "guard")
	guard := Guard{
		Name: d.NonBlank(n.Get("name")), Line: n.Line,
		Block:   d.expectsBlock(d.OneOf(n, "a guard", "expect")),
		Reason:  d.optionalMatcher(n.Get("reason"), matcherFields{}),
		Entries: yamlread.ListOf(n.Get("entries"), d.entry),
		UI:      d.ui(n.Get("ui")),
	}
	if call := d.OneOf(n, "a guard", "bash", "calls"); call.Key == "bash" {
		d.Forbid(n, "goes with calls, and not with bash", "write `calls: bash` and put the command under `with`.", "with")
		guard.Tool, guard.With = "bash", map[string]any{"command": d.NonBlank(call)}
		guard.Name = cmp.Or(guard.Name, call.Text)
	} else {
		guard.Tool, guard.With = d.NonBlank(call), d.arguments(n.Get("with"))
		guard.Name = cmp.Or(guard.Name, guard.Tool+" "+jsonx.String(guard.With))
	}
	if !guard.Block {
		d.Forbid(n, "is only given for a call that is blocked", "remove it, or expect block.", "reason")
	}
	if cwd := n.Get("cwd"); cwd != nil {
		guard.Cwd = d.sandboxPath(cwd, d.NonBlank(cwd), false)
	}
	return guard
}

func (d *Reader) expectsBlock(n *node) bool {
	if n.IsBareWord("blocked") || n.IsBareWord("allowed") {
		return n.Text == "blocked"
	}
	return d.Choice(n, "block", "allow") == "block"
}

func (d *Reader) entry(n *node) Entry {
	d.Object(n, "entry")
	kind := d.OneOf(n, "an entry", "type", "user", "assistant")
	if kind.Key == "type" {
		return Entry{Type: d.NonBlank(kind), Data: yamlread.Value(n.Get("data"))}
	}
	d.Forbid(n, "goes with type", "remove it.", "data")
	return Entry{Role: kind.Key, Text: d.NonBlank(kind)}
}
