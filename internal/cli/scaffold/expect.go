package scaffold

import (
	"fmt"
	"slices"

	"github.com/piverify/piverify/report"
)

type kind struct {
	key   string
	names func(*report.Inventory) []string
}

var (
	tools    = kind{"tools", func(inv *report.Inventory) []string { return inv.Tools }}
	commands = kind{"commands", func(inv *report.Inventory) []string { return inv.Commands }}
	kinds    = []kind{
		{"extensions", func(inv *report.Inventory) []string { return inv.Extensions }},
		tools,
		commands,
		{"skills", func(inv *report.Inventory) []string { return inv.Skills }},
		{"prompts", func(inv *report.Inventory) []string { return inv.Prompts }},
		{"themes", func(inv *report.Inventory) []string { return inv.Themes }},
		{"flags", func(inv *report.Inventory) []string { return inv.Flags }},
		{"shortcuts", func(inv *report.Inventory) []string { return inv.Shortcuts }},
		{"hooks", func(inv *report.Inventory) []string { return inv.Hooks }},
		{"renderers", func(inv *report.Inventory) []string { return inv.Renderers }},
		{"providers", func(inv *report.Inventory) []string { return inv.Providers }},
		{"virtualModels", func(inv *report.Inventory) []string { return inv.VirtualModels }},
		{"mcpServers", func(inv *report.Inventory) []string { return inv.MCPServers }},
		{"mcpTools", func(inv *report.Inventory) []string { return inv.MCPTools }},
	}
)

func (p member) expect() []string {
	lines := []string{"# What Pi loads from the package.", "expect:"}
	for _, k := range kinds {
		switch names, same := p.everywhere(k); {
		case len(names) == 0:
		case same:
			lines = append(lines, fmt.Sprintf("  %s: {exactly: %s}", k.key, list(names)))
		default:
			lines = append(lines, fmt.Sprintf("  %s: %s # some Pi versions load more", k.key, list(names)))
		}
	}
	return lines
}

// everywhere returns the names that every run loaded, and whether none loaded more.
func (p member) everywhere(k kind) (names []string, same bool) {
	names = slices.Clone(k.names(p.runs[0].Inventory))
	longest := 0
	for _, run := range p.runs {
		loaded := k.names(run.Inventory)
		names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(loaded, name) })
		longest = max(longest, len(loaded))
	}
	return names, len(names) == longest
}
