package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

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
	if detail := cmp.Or(miss.Whole, miss.Detail); detail != "" {
		m.Text += "\n" + detail
	}
	return m
}

// momentOfEvent takes a dialog's answer from the later events.
func momentOfEvent(e evidence.Event, later []evidence.Event) report.Moment {
	switch e = *cmp.Or(e.Whole, &e); {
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

// momentOfRequest shows a request as a change from the one before, or whole if that is nil.
func momentOfRequest(now evidence.Conversation, before *evidence.Conversation, side bool) report.Moment {
	sent, m := now.Since(before), report.Moment{Kind: report.Sent}
	var said []string
	add := func(summary string, parts ...report.Part) {
		said, m.Parts = append(said, summary), append(m.Parts, parts...)
	}
	if before == nil {
		add("the system prompt", report.Part{Title: "system prompt", Text: now.System})
		add(counted(len(now.Messages), "message"), now.Messages...)
		add(counted(len(now.Tools), "tool"), report.Part{Title: "tools", Text: listTools(now.Tools)})
	} else {
		if sent.System != nil {
			add("another system prompt", report.Part{Title: "system prompt, changed", Text: changedLines(before.System, now.System)})
		}
		if dropped := len(before.Messages) - sent.Kept; dropped > 0 {
			add(counted(dropped, "earlier message") + " gone or changed")
		}
		if add(counted(len(sent.Messages), "new message"), sent.Messages...); sent.Tools != nil {
			add("other tools", report.Part{Title: "tools, changed", Text: changedLines(listTools(before.Tools), listTools(now.Tools))})
		}
	}
	m.Parts = slicex.Filter(m.Parts, func(part report.Part) bool { return part.Text != "" })
	if m.Title = strings.Join(said, ", "); side {
		m.Title = "the package's own: " + m.Title
	}
	return m
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

func listTools(tools []report.Part) string {
	return strings.Join(slicex.Map(tools, func(t report.Part) string { return t.Title + ": " + t.Text }), "\n\n")
}

// changedLines returns a unified diff without its header.
func changedLines(before, after string) string {
	_, hunks, _ := strings.Cut(string(diff.Diff("before", []byte(before+"\n"), "after", []byte(after+"\n"))), "+++ after\n")
	return hunks
}
