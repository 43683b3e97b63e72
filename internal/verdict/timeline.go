package verdict

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

// A timeline is for reading, so it is bounded.
const (
	maxMoments = 300
	maxLines   = 12
)

// stops returns the uses of a run's tour, and those after an upgrade that failed, as a page shows them.
func stops(r *evidence.Run) (all []report.Stop) {
	stopOf := func(use evidence.Use) report.Stop {
		return report.Stop{
			Subject: use.Label(), Name: use.Name, Launch: use.Launch, Timeline: timeline(use.Traces, nil),
			Failed: len(rules.FaultKeys(use.Traces)) > 0,
		}
	}
	all = slicex.Map(r.Tour.Uses, stopOf)
	if r.Baseline == nil || r.Baseline.Upgrade == nil {
		return all
	}
	for _, use := range r.Baseline.Upgrade.Tour.Uses {
		if slices.ContainsFunc(use.Traces.Errors(), func(e evidence.Error) bool { return e.Repeat != nil && !e.Repeat.Anyway }) {
			stop := stopOf(use)
			stop.Launch, stop.Failed = strings.TrimSpace("after the upgrade "+stop.Launch), true
			all = append(all, stop)
		}
	}
	return all
}

// timeline returns what a user or an author would notice of some steps.
func timeline(traces evidence.Traces, misses []evidence.Miss) (moments []report.Moment) {
	add := func(m report.Moment) {
		switch m.Title, m.Text = clip(m.Title), clip(m.Text); {
		case m.Kind == "":
		case len(moments) < maxMoments || m.Kind == report.Faulted && len(moments) < 2*maxMoments:
			moments = append(moments, m)
		case len(moments) == maxMoments:
			moments = append(moments, report.Moment{Kind: report.Shown, Text: "The rest is left out, but for faults."})
		}
	}
	var screen [][]report.Span
	for n, t := range traces {
		add(momentOfStep(t))
		for i, event := range t.Events {
			add(momentOfEvent(event, t.Events[i+1:]))
		}
		for _, e := range t.Errors {
			if rules.IsFault(t, e) || e.Went == evidence.ToPi && e.Origin != evidence.ToolCall {
				add(report.Moment{Kind: report.Faulted, Title: strings.TrimSpace(string(e.Origin) + " " + e.Name), Text: cmp.Or(e.Message, e.Detail), Failed: true})
			}
		}
		if len(t.Screen) > 0 && !reflect.DeepEqual(t.Screen, screen) {
			screen = t.Screen
			add(report.Moment{Kind: report.Drawn, Screen: screen})
		}
		for _, miss := range misses {
			if cmp.Or(miss.Trace, len(traces)) == n+1 && miss.Guard == "" {
				add(momentOfMiss(miss))
			}
		}
	}
	return moments
}

func clip(text string) string {
	lines := strings.SplitN(strings.TrimRight(ansi.Strip(text), "\n"), "\n", maxLines+1)
	if len(lines) > maxLines {
		return strings.Join(lines[:maxLines], "\n") + " …"
	}
	return strings.Join(lines, "\n")
}

func momentOfStep(t evidence.Trace) report.Moment {
	switch t.Action {
	case "":
		return report.Moment{}
	case scenario.When:
		return report.Moment{Kind: report.Acted, Text: t.Input}
	}
	return report.Moment{Kind: report.Acted, Title: string(t.Action), Text: t.Input}
}

func momentOfMiss(miss evidence.Miss) report.Moment {
	m := report.Moment{Kind: report.Faulted, Title: fmt.Sprintf("line %d: %s", miss.Line, miss.What), Failed: true}
	if miss.Expected+miss.Actual != "" {
		m.Text = "expected: " + miss.Expected + "\nactual:   " + miss.Actual
	}
	return m
}

// momentOfEvent takes a dialog's answer from the later events.
func momentOfEvent(e evidence.Event, later []evidence.Event) report.Moment {
	switch {
	case e.Kind == evidence.KindCall:
		m := report.Moment{Kind: report.Called, Title: e.Call.Name + " " + string(e.Call.Arguments), Text: cmp.Or(e.Call.Reason, e.Call.Text), Failed: e.Call.IsError}
		if e.Call.Outcome != evidence.Ran {
			m.Text = string(e.Call.Outcome) + ": " + m.Text
		}
		return m
	case e.Kind == evidence.KindDialog:
		m := report.Moment{Kind: report.Asked, Title: e.Dialog.Title, Text: e.Dialog.Message + strings.Join(e.Dialog.Options, " · ")}
		if i := slices.IndexFunc(later, func(a evidence.Event) bool { return a.Kind == evidence.KindAnswer && a.Key == m.Title }); i >= 0 {
			m.Text = strings.TrimSpace(m.Text + "\n→ " + cmp.Or(string(later[i].Data), "cancelled"))
		}
		return m
	case e.Kind == evidence.KindNotify:
		return report.Moment{Kind: report.Shown, Title: e.Key, Text: e.Text, Failed: e.Key == "error"}
	case (e.Kind == evidence.KindStatus || e.Kind == evidence.KindWidget) && e.Text != "":
		return report.Moment{Kind: report.Shown, Title: fmt.Sprint(e.Kind, " ", e.Key), Text: e.Text}
	case e.Kind == evidence.KindEntry:
		return report.Moment{Kind: report.Saved, Title: e.Key, Text: string(e.Data)}
	case e.Kind == evidence.KindConsole:
		return report.Moment{Kind: report.Printed, Title: e.Key, Text: e.Text}
	case e.Kind == evidence.KindBash:
		return report.Moment{Kind: report.Called, Title: "! " + e.Key, Text: e.Text, Failed: e.ExitCode != 0}
	case e.Kind == evidence.KindMessage && e.Role == "assistant" && e.Text+e.Failure != "":
		return report.Moment{Kind: report.Replied, Text: cmp.Or(e.Failure, e.Text), Failed: e.Failure != ""}
	case e.Kind == evidence.KindMessage && e.Role == "custom":
		return report.Moment{Kind: report.Shown, Title: "message " + e.Key, Text: e.Text}
	}
	return report.Moment{}
}
