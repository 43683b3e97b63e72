package smoke

import (
	"fmt"
	"strings"

	"github.com/piverify/piverify/report"
)

func (s Step) moment() report.Moment {
	m := report.Moment{Kind: report.Acted, Title: string(s.Action), Text: s.Input + strings.Join(s.Keys, " ")}
	if s.Action == When {
		m.Title = ""
	} else if s.Duration > 0 {
		m.Text = s.Duration.String()
	}
	return m
}

func (p *stepRunner) keepPicture() {
	if p.timeline != nil && p.session != nil {
		picture := p.session.Picture()
		p.locked(func() { p.timeline.AddScreen(picture) })
	}
}

// addMissesToTimeline must come before attachConsole, which takes the misses as seen.
func (p *stepRunner) addMissesToTimeline() {
	for _, miss := range p.result.Misses[p.missesSeen:] {
		m := report.Moment{Kind: report.Faulted, Title: fmt.Sprintf("line %d: %s", miss.Line, miss.What), Failed: true}
		if miss.Expected+miss.Actual != "" {
			m.Text = "expected: " + miss.Expected + "\nactual:   " + miss.Actual
		}
		p.timeline.Add(m)
	}
}
