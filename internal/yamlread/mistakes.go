package yamlread

import (
	"cmp"
	"slices"

	"github.com/piverify/piverify/report"
)

// maxMistakes is how many mistakes one run reports.
const maxMistakes = 50

// Mistakes are those of a config and of the files that it includes.
type Mistakes struct {
	found []report.InputError
	// settled holds the nodes of which any further mistake would only follow from one that is known.
	settled map[*node]bool
}

// Add keeps a mistake, once.
func (m *Mistakes) Add(mistake report.InputError) {
	// An anchor's mistake is met once for each alias.
	if len(m.found) < maxMistakes && !slices.Contains(m.found, mistake) {
		m.found = append(m.found, mistake)
	}
}

func (m *Mistakes) dismiss(n *node) {
	if m.settled == nil {
		m.settled = map[*node]bool{}
	}
	m.settled[n] = true
}

// Err returns the mistakes as one chain, by file and line, or nil.
func (m *Mistakes) Err() error {
	if len(m.found) == 0 {
		return nil
	}
	slices.SortStableFunc(m.found, func(a, b report.InputError) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	for i := range m.found[1:] {
		m.found[i].Next = &m.found[i+1]
	}
	return &m.found[0]
}

// Fail adds a mistake at n, unless it has one already.
func (d *Decoder) Fail(n *node, message, fix string) {
	if !d.settled[n] {
		d.Add(report.InputError{File: d.Path, Line: n.Line, Message: message, Fix: fix})
		d.dismiss(n)
	}
}
