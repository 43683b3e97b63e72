package pi

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/piverify/piverify/report"
)

// A timeline is for reading, so it is bounded. Its texts are counted in bytes.
const (
	maxMoments = 300
	maxText    = 1500
	maxLines   = 12
)

// A Timeline is an account of a session for people. A nil one keeps nothing.
type Timeline struct {
	// Mask hides secrets. It comes before a text is cut, which could leave a part of one.
	Mask    func(string) string
	moments []report.Moment
	screen  [][]report.Span
}

// Moments returns what has been added.
func (t *Timeline) Moments() []report.Moment {
	if t == nil {
		return nil
	}
	return t.moments
}

// Add adds a moment. Past the limit, only faults still are.
func (t *Timeline) Add(m report.Moment) {
	switch {
	case t == nil:
	case len(t.moments) < maxMoments || m.Kind == report.Faulted && len(t.moments) < 2*maxMoments:
		m.Title, m.Text = t.clip(m.Title), t.clip(m.Text)
		t.moments = append(t.moments, m)
	case len(t.moments) == maxMoments:
		t.moments = append(t.moments, report.Moment{Kind: report.Shown, Text: "The rest is left out, but for faults."})
	}
}

func (t *Timeline) clip(text string) string {
	text = strings.TrimRight(t.Mask(ansi.Strip(text)), "\n")
	lines := strings.SplitN(strings.ToValidUTF8(text[:min(len(text), maxText)], ""), "\n", maxLines+1)
	if kept := strings.Join(lines[:min(len(lines), maxLines)], "\n"); len(text) > maxText || len(lines) > maxLines {
		return kept + " …"
	}
	return text
}

// AddScreen adds a screen, unless it is empty or the same as the last.
func (t *Timeline) AddScreen(screen [][]report.Span) {
	if t == nil || len(screen) == 0 || reflect.DeepEqual(screen, t.screen) {
		return
	}
	t.screen = screen
	// A secret may be wrapped over lines and split by styles, where no later masking would find it.
	var joined strings.Builder
	for _, line := range screen {
		var text string
		for _, span := range line {
			text += span.Text
		}
		joined.WriteString(strings.Trim(text, " │"))
	}
	if t.Mask(joined.String()) != joined.String() {
		t.Add(report.Moment{Kind: report.Drawn, Text: "The screen is left out, because it shows a secret."})
	} else {
		t.Add(report.Moment{Kind: report.Drawn, Screen: screen})
	}
}

// AddEvent adds an event, if it is one that a user or an author would notice.
func (t *Timeline) AddEvent(e Event) {
	if t == nil {
		return
	}
	if e.Kind == KindAnswer {
		t.answer(e)
	} else if m := momentOf(e); m.Kind != "" {
		t.Add(m)
	}
}

func (t *Timeline) answer(e Event) {
	for i, m := range slices.Backward(t.moments) {
		if m.Kind == report.Asked && m.Title == t.clip(e.Key) {
			t.moments[i].Text = strings.TrimSpace(m.Text + "\n→ " + t.clip(cmp.Or(string(e.Data), "cancelled")))
			return
		}
	}
}

func momentOf(e Event) report.Moment {
	switch {
	case e.Kind == KindCall:
		m := report.Moment{Kind: report.Called, Title: e.Call.Name + " " + string(e.Call.Arguments), Text: cmp.Or(e.Call.Reason, e.Call.Text), Failed: e.Call.IsError}
		if e.Call.Outcome != Ran {
			m.Text = string(e.Call.Outcome) + ": " + m.Text
		}
		return m
	case e.Kind == KindDialog:
		return report.Moment{Kind: report.Asked, Title: e.Dialog.Title, Text: e.Dialog.Message + strings.Join(e.Dialog.Options, " · ")}
	case e.Kind == KindNotify:
		return report.Moment{Kind: report.Shown, Title: e.Key, Text: e.Text, Failed: e.Key == "error"}
	case (e.Kind == KindStatus || e.Kind == KindWidget) && e.Text != "":
		return report.Moment{Kind: report.Shown, Title: fmt.Sprint(e.Kind, " ", e.Key), Text: e.Text}
	case e.Kind == KindEntry:
		return report.Moment{Kind: report.Saved, Title: e.Key, Text: string(e.Data)}
	case e.Kind == KindConsole:
		return report.Moment{Kind: report.Printed, Title: e.Key, Text: e.Text}
	case e.Kind == KindBash:
		return report.Moment{Kind: report.Called, Title: "! " + e.Key, Text: e.Text, Failed: e.ExitCode != 0}
	case e.Kind == KindError:
		return report.Moment{Kind: report.Faulted, Title: e.Error.Event, Text: e.Error.Message, Failed: true}
	case e.Kind == KindMessage && e.Role == "assistant" && e.Text+e.Failure != "":
		return report.Moment{Kind: report.Replied, Text: cmp.Or(e.Failure, e.Text), Failed: e.Failure != ""}
	case e.Kind == KindMessage && e.Role == "custom":
		return report.Moment{Kind: report.Shown, Title: "message " + e.Key, Text: e.Text}
	}
	return report.Moment{}
}
