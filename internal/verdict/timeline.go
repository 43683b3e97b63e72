package verdict

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

// maxMoments bounds one step, since a package can loop. Its faults and its screen come on top.
const maxMoments = 300

// findingsByKey returns the id of the finding that each error or miss shows, in a scenario or else outside all. An effect shows its cause.
func findingsByKey(judged, shown []rules.Diagnostic, scenario int) map[string]string {
	ids := map[string]string{}
	for _, d := range slicex.Filter(judged, func(d rules.Diagnostic) bool { return d.Key != "" && d.Scenario == scenario }) {
		finding := slicex.First(shown, func(other rules.Diagnostic) bool { return other.ID == d.ID || explains(other, d) })
		ids[d.Key] = cmp.Or(ids[d.Key], finding.ID)
	}
	return ids
}

// stops returns the uses of a run's tour, Pi's life cycle, and the uses after an upgrade that failed, as a page shows them.
func stops(r *evidence.Run, findings map[string]string) (all []report.Stop) {
	c := newChronicle(findings)
	stopOf := func(use evidence.Use) report.Stop {
		stop := report.Stop{Subject: use.Label(), Name: use.Name, Launch: use.Launch, Timeline: c.timeline(use.Traces, nil)}
		stop.Failed = slices.ContainsFunc(stop.Timeline, func(m report.Moment) bool { return m.Finding != "" })
		return stop
	}
	// The life cycle has no pictures, so it comes after the uses that may show the same fault.
	if all = slicex.Map(r.Tour.Uses, stopOf); len(r.Traces) > 0 {
		all = append(all, stopOf(evidence.Use{Name: "the life cycle", Launch: "with no terminal", Traces: r.Traces}))
	}
	if r.Baseline == nil || r.Baseline.Upgrade == nil {
		return all
	}
	for _, stop := range slicex.Map(r.Baseline.Upgrade.Tour.Uses, stopOf) {
		if stop.Launch = strings.TrimSpace("after the upgrade " + stop.Launch); stop.Failed {
			all = append(all, stop)
		}
	}
	return all
}

// A chronicle makes the timelines of uses that follow each other.
type chronicle struct {
	findings map[string]string
	// sent is the main agent's last request, and shown the last that the reader has seen, or nil.
	sent  evidence.Conversation
	shown *evidence.Conversation
}

func newChronicle(findings map[string]string) *chronicle { return &chronicle{findings: findings} }

// timeline returns what a user or an author would notice of some steps.
func (c *chronicle) timeline(traces evidence.Traces, misses []evidence.Miss) (moments []report.Moment) {
	var screen [][]report.Span
	for n, t := range traces {
		faults := c.faults(t, slicex.Filter(misses, func(miss evidence.Miss) bool { return cmp.Or(miss.Trace, len(traces)) == n+1 }))
		// A step that shows a finding is read by itself.
		if slices.ContainsFunc(faults, func(m report.Moment) bool { return m.Finding != "" }) {
			c.shown, screen = nil, nil
		}
		step := append(c.events(t), faults...)
		if len(t.Screen) > 0 && !reflect.DeepEqual(t.Screen, screen) {
			screen, step = t.Screen, append(step, report.Moment{Kind: report.Drawn, Screen: t.Screen})
		}
		for _, m := range step {
			m.Step, m.Title, m.Text = n, ansi.Strip(m.Title), strings.TrimRight(ansi.Strip(m.Text), "\n")
			moments = append(moments, m)
		}
	}
	return moments
}

// events returns the moments of a step but for its faults and its screen. Each request stands where the probe announced it.
func (c *chronicle) events(t evidence.Trace) []report.Moment {
	moments, pending := []report.Moment{momentOfStep(t)}, t.Sent
	for i, event := range t.Events {
		for event.Kind == evidence.KindRequest && len(pending) > 0 {
			sent := pending[0]
			if moments, pending = append(moments, c.request(sent)), pending[1:]; !sent.Side {
				break
			}
		}
		moments = append(moments, momentOfEvent(event, t.Events[i+1:]))
	}
	moments = slicex.Filter(append(moments, slicex.Map(pending, c.request)...), func(m report.Moment) bool { return m.Kind != "" })
	if len(moments) > maxMoments {
		return append(moments[:maxMoments], report.Moment{Kind: report.Shown, Text: "The rest of this step is left out."})
	}
	return moments
}

func (c *chronicle) request(sent evidence.Sent) report.Moment {
	if sent.Unkept {
		return report.Moment{Kind: report.Sent, Text: "This is left out, since those before it took all the room."}
	} else if sent.Side {
		return momentOfRequest(evidence.Conversation{}.Then(sent), nil, true)
	}
	c.sent = c.sent.Then(sent)
	m := momentOfRequest(c.sent, c.shown, false)
	c.shown = new(c.sent)
	return m
}

func (c *chronicle) faults(t evidence.Trace, misses []evidence.Miss) (moments []report.Moment) {
	for _, e := range t.Errors {
		id := ""
		if rules.IsFault(t, e) || e.Repeat != nil {
			id = c.findings[e.Key()]
		}
		if id != "" || e.Went == evidence.ToPi && e.Origin != evidence.ToolCall {
			title := strings.TrimSpace(string(e.Origin) + " " + e.Name)
			moments = append(moments, report.Moment{Kind: report.Faulted, Title: title, Text: cmp.Or(e.Message, e.Detail), Failed: true, Finding: id})
		}
	}
	for _, miss := range slicex.Filter(misses, func(miss evidence.Miss) bool { return miss.Guard == "" }) {
		m := momentOfMiss(miss)
		m.Finding = c.findings[miss.Key()]
		moments = append(moments, m)
	}
	return moments
}
