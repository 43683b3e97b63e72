package observe

import (
	"cmp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/report"
)

// maxPictured is how many stops of a tour keep their screens. Those that fail always do.
const maxPictured = 60

func (p *stopRunner) newVisit(s stop) *visit {
	v := &visit{stop: s}
	if p.timelines {
		v.timeline = &pi.Timeline{Mask: func(text string) string { return p.home.Mask(text) }} // There is no home yet for the start-up's.
	}
	return v
}

func (p *stopRunner) keepPicture(v *visit) {
	if v.timeline != nil {
		picture := p.Picture()
		p.locked(func(*visit) { v.timeline.AddScreen(picture) })
	}
}

func momentOf(step evidence.Step) report.Moment {
	switch {
	case step.Do != "":
		return report.Moment{Kind: report.Acted, Title: "do", Text: string(step.Do)}
	case step.Keys != nil:
		return report.Moment{Kind: report.Acted, Title: "keys", Text: strings.Join(step.Keys, " ")}
	case step.Bash != "":
		return report.Moment{Kind: report.Acted, Title: "bash", Text: step.Bash}
	}
	return report.Moment{Kind: report.Acted, Text: step.When}
}

// keepStops adds the timelines of a walk, of which these errors were kept.
func (t *tour) keepStops(how launch, w walk, kept []evidence.Error) {
	for n, v := range w.visits {
		s := report.Stop{Subject: v.label(), Name: v.name(), Timeline: v.timeline.Moments()}
		if n == 0 {
			s.Name = "Pi starts"
		}
		if how.print || how.args != nil {
			s.Launch = strings.TrimSpace(how.String())
		}
		for _, e := range v.errors {
			if !slices.ContainsFunc(kept, func(fault evidence.Error) bool { return keyOf(fault) == keyOf(e.Error) }) {
				continue
			}
			if s.Failed = true; !slices.ContainsFunc(s.Timeline, func(m report.Moment) bool { return m.Failed && strings.Contains(m.Text, e.Message) }) {
				s.Timeline = append(s.Timeline, report.Moment{Kind: report.Faulted, Title: string(e.Origin), Text: e.Message, Failed: true})
			}
		}
		if !s.Failed && len(t.Stops) >= maxPictured {
			s.Timeline = slices.DeleteFunc(s.Timeline, func(m report.Moment) bool { return m.Kind == report.Drawn })
		}
		if len(s.Timeline) > 0 {
			t.Stops = append(t.Stops, s)
		}
	}
}

// name tells a visit from others of the same subject by its first step.
func (v *visit) name() string {
	if len(v.played) == 0 {
		return v.label()
	}
	first := v.played[0]
	switch {
	case v.subject.Kind == evidence.Tools && len(first.Model) > 0:
		return v.subject.Name + " " + first.Model[0].With
	case v.subject.Kind != "":
		return cmp.Or(first.When, v.label())
	}
	var words []string
	for _, step := range v.played {
		word := cmp.Or(string(step.Do), momentOf(step).Title, turnName(step))
		if !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	return strings.Join(words, ", ")
}

func turnName(step evidence.Step) string {
	var tools []string
	for _, reply := range step.Model {
		switch {
		case reply.Status != 0:
			return "a turn that the model fails"
		case reply.Abort:
			return "a turn that is aborted"
		case reply.Tool != "":
			tools = append(tools, reply.Tool)
		}
	}
	if tools == nil {
		return "a turn"
	}
	return "a turn with " + strings.Join(slices.Compact(tools), ", ")
}
