package config

import (
	"cmp"
	"slices"

	"github.com/piverify/piverify/report"
)

// maxMistakes is how many mistakes one run reports.
const maxMistakes = 50

// mistakes are those of a config and of the files that it includes.
type mistakes struct {
	found []report.InputError
	// settled holds the nodes of which any further mistake would only follow from one that is known.
	settled map[*node]bool
}

func (m *mistakes) add(mistake report.InputError) {
	// An anchor's mistake is met once for each alias.
	if len(m.found) < maxMistakes && !slices.Contains(m.found, mistake) {
		m.found = append(m.found, mistake)
	}
}

func (m *mistakes) dismiss(n *node) {
	if m.settled == nil {
		m.settled = map[*node]bool{}
	}
	m.settled[n] = true
}

// err returns the mistakes as one chain, by file and line, or nil.
func (m *mistakes) err() error {
	if len(m.found) == 0 {
		return nil
	}
	slices.SortStableFunc(m.found, func(a, b report.InputError) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	for i := range m.found[1:] {
		m.found[i].Next = &m.found[i+1]
	}
	return &m.found[0]
}

func (d *decoder) fail(n *node, message, fix string) {
	if !d.settled[n] {
		d.add(report.InputError{File: d.path, Line: n.Line, Message: message, Fix: fix})
		d.dismiss(n)
	}
}
