package config

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/piverify/piverify/internal/config/yamltext"
	"github.com/piverify/piverify/internal/config/yamltree"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/smoke"
)

// WorldText returns the keys that make a scenario's world, one to a line, for another scenario
// in a config in the folder dir. The file is the one in which the scenario stands.
func WorldText(s smoke.Scenario, file, dir string) ([]string, error) {
	data, err := read(file)
	if err != nil {
		return nil, unreadable(file, err)
	}
	root, mistake := parseTree(file, data)
	if mistake != nil {
		return nil, mistake
	}
	rebase := func(path string) string {
		if rel, err := filepath.Rel(fsx.Real(dir), path); err == nil && !strings.HasPrefix(path, "npm:") {
			path = filepath.ToSlash(rel)
		}
		return yamltext.Scalar(path)
	}
	var lines []string
	for _, item := range scenarioAt(root, s.Line) {
		switch key := item.Key; {
		case key == "fixture":
			lines = append(lines, "fixture: "+rebase(s.Fixture))
		case key == "companions":
			lines = append(lines, "companions: "+yamltext.List(s.Companions, rebase))
		case key != "ui" && slices.Contains(worldKeys, key), slices.Contains([]string{"timeout", "provider", "mocks", "side", "entries"}, key):
			lines = append(lines, key+": "+flow(item))
		}
	}
	return lines, nil
}

// scenarioAt returns the keys of the scenario or the table of guards that begins at a line.
func scenarioAt(n *node, line int) []*node {
	if n.Line == line && (n.Get("steps") != nil || n.Get("rows") != nil) {
		return n.Items
	}
	for _, item := range n.Items {
		if found := scenarioAt(item, line); found != nil {
			return found
		}
	}
	return nil
}

// flow writes a node on one line. Numbers and switches stay as they were written.
func flow(n *node) string {
	switch n.Kind {
	case yamltree.List:
		return yamltext.List(n.Items, flow)
	case yamltree.Map:
		fields := make([]string, len(n.Items))
		for i, item := range n.Items {
			fields[i] = yamltext.Scalar(item.Key) + ": " + flow(item)
		}
		return yamltext.Map(fields...)
	case yamltree.Null:
		return "null"
	case yamltree.Scalar:
	}
	if n.Plain && !strings.ContainsAny(n.Text, ",[]{}:#?\n") {
		return n.Text
	}
	return strconv.Quote(n.Text)
}
