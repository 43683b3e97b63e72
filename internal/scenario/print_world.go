package scenario

import (
	"strconv"

	"github.com/piverify/piverify/internal/sys/yamltext"
)

func (w World) fields() (f fields) {
	f.addIf(len(w.Args) > 0, "args", yamltext.List(w.Args, yamltext.Scalar))
	f.object("env", fieldsOf(w.Env, yamltext.Scalar))
	f.text("fixture", w.Fixture)
	f.object("files", fieldsOf(w.Files, yamltext.Scalar))
	f.flag("git", w.Branch == "main")
	f.addIf(w.Branch != "" && w.Branch != "main", "git", yamltext.Map("branch: "+yamltext.Scalar(w.Branch)))
	f.addIf(w.NoGit, "git", "false")
	f.addIf(w.Untrusted || w.Trusted, "trust", strconv.FormatBool(w.Trusted))
	f.object("settings", fieldsOf(w.Settings, yamltext.Value))
	f.addIf(len(w.Companions) > 0, "companions", yamltext.List(w.Companions, yamltext.Scalar))
	f.object("bin", fieldsOf(w.Bin, Program.flow))
	f.object("http", fieldsOf(w.HTTP, func(routes []Route) string { return yamltext.List(routes, Route.flow) }))
	f.object("ui", w.UI.fields())
	f.addIf(len(w.Setup) > 0, "setup", yamltext.List(w.Setup, func(c Command) string { return yamltext.Scalar(c.Run) }))
	return f
}

// standIns are the keys for what answers in the place of tools, other models and an earlier session.
func (s Scenario) standIns() (f fields) {
	f.object("mocks", fieldsOf(s.Mocks, func(m Mock) string { return oneOrList(m.Results, MockResult.flow) }))
	f.addIf(len(s.Side) > 0, "side", yamltext.List(s.Side, SideReply.flow))
	f.addIf(len(s.Entries) > 0, "entries", yamltext.List(s.Entries, Entry.flow))
	return f
}

func (p Program) flow() string {
	if p.Absent {
		return "absent"
	}
	return yamltext.List(p.Replies, func(r ProgramReply) string {
		var f fields
		f.matcher("if", r.If)
		f.text("output", r.Output)
		f.text("stderr", r.Stderr)
		f.addIf(r.JSONL != nil, "jsonl", yamltext.Value(r.JSONL))
		f.number("exit", r.Exit)
		f.duration("delay", r.Delay)
		f.object("files", fieldsOf(r.Files, yamltext.Scalar))
		return f.flow()
	})
}

func (r Route) flow() string {
	var f fields
	f.matcher("if", r.If)
	f.number("status", r.Status)
	f.object("headers", fieldsOf(r.Headers, yamltext.Scalar))
	f.text("body", r.Body)
	f.text("file", r.File)
	f.addIf(r.Events != nil, "events", yamltext.List(r.Events, ServerEvent.flow))
	f.duration("delay", r.Delay)
	f.text("fail", string(r.Fail))
	return f.flow()
}

func (e ServerEvent) flow() string {
	f := fields{"data: " + yamltext.Scalar(e.Data)}
	f.text("event", e.Name)
	f.text("id", e.ID)
	f.duration("delay", e.Delay)
	return f.flow()
}

func (r MockResult) flow() string {
	var f fields
	f.matcher("if", r.If)
	f.flag("real", r.Real)
	f.addIf(r.Content != nil, "content", yamltext.Value(r.Content))
	f.value("details", r.Details)
	f.flag("error", r.Error)
	return f.flow()
}

func (r SideReply) flow() string {
	var f fields
	f.matcher("if", r.If)
	f.add("model", yamltext.List(r.Model, Reply.flow))
	return f.flow()
}

func (e Entry) flow() string {
	var f fields
	f.text("type", e.Type)
	f.value("data", e.Data)
	f.text(e.Role, e.Text)
	return f.flow()
}

func (ui UI) fields() (f fields) {
	for _, kind := range DialogKinds {
		f.addIf(len(ui[kind]) > 0, kind, oneOrList(ui[kind], func(a Answer) string { return a.flow(kind) }))
	}
	return f
}

func (a Answer) flow(kind string) string {
	answer := yamltext.Scalar(a.Text)
	switch {
	case a.Cancel:
		answer = "cancel"
	case kind == "confirm":
		answer = map[bool]string{true: "yes", false: "no"}[a.Yes]
	case a.Index != nil:
		answer = strconv.Itoa(*a.Index)
	}
	if a.Title == nil {
		return answer
	}
	return yamltext.Map("title: "+matcherFlow(*a.Title), "answer: "+answer)
}
