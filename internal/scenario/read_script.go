package scenario

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/scenario/grammar"
	"github.com/piverify/piverify/internal/sys/yamltree"
	"github.com/piverify/piverify/internal/yamlread"
)

func (d *Reader) script(n *node) []Reply {
	return yamlread.NonEmptyListOf(&d.Decoder, n, d.reply)
}

func (d *Reader) reply(n *node) Reply {
	if n.IsScalar() {
		return Reply{Line: n.Line, Says: n.Text}
	}
	if from := computed(d, n, (*Reader).reply); from != nil {
		return Reply{Line: n.Line, From: from}
	}
	d.Object(n, "reply")
	reply := Reply{Line: n.Line, Says: d.Text(n.Get("says")), Thinks: d.NonBlank(n.Get("thinks"))}
	reply.Stream = Stream(d.Choice(n.Get("stream"), string(Whole), string(Cut), string(Stalled)))
	calls := n.Get("calls")
	if !calls.IsScalar() {
		d.Forbid(n, "goes with a single call", "put it beside that call's `calls`, or check the indentation.", "with", "expect", "save", "abort")
	}
	switch failure := n.Get("error"); {
	case failure != nil:
		d.Forbid(n, "cannot go with a provider's error", "for a tool that fails, write `expect: {error: true}`.", "calls", "says", "thinks", "stream")
		reply.Status, reply.Error = d.providerError(failure)
	case calls.IsScalar():
		reply.Calls = []Call{d.call(n)}
	case calls != nil:
		reply.Calls = yamlread.NonEmptyListOf(&d.Decoder, calls, d.listedCall)
	default:
		d.OneOf(n, "a reply", "says", "calls", "error")
	}
	return reply
}

func (d *Reader) providerError(n *node) (status int, message string) {
	switch {
	case n.IsInteger():
		status = d.Integer(n, 400, 599)
	case n.IsScalar():
		message = d.NonBlank(n)
	default:
		d.Object(n, "provider error")
		status, message = d.Integer(n.Get("status"), 400, 599), d.NonBlank(n.Get("message"))
	}
	status = cmp.Or(status, http.StatusInternalServerError)
	return status, cmp.Or(message, http.StatusText(status))
}

func (d *Reader) listedCall(n *node) Call {
	if n.IsScalar() {
		return Call{Line: n.Line, Tool: d.NonBlank(n), With: map[string]any{}}
	}
	d.Object(n, "call")
	return d.call(n)
}

func (d *Reader) call(n *node) Call {
	call := Call{
		Line: n.Line, Tool: d.NonBlank(d.OneOf(n, "a call", "calls")),
		With: d.arguments(n.Get("with")), Save: d.saves(n.Get("save"), "text", "details"), Abort: d.Boolean(n.Get("abort")),
	}
	if expect := n.Get("expect"); expect != nil {
		call.ExpectLine = expect.Line
		d.callExpect(&call, expect)
	}
	return call
}

func (d *Reader) callExpect(call *Call, n *node) {
	if n.IsScalar() {
		call.Text = d.optionalMatcher(n, matcherFields{})
		return
	}
	d.Object(n, "call expect")
	if len(n.Items) == 0 {
		d.Fail(n, "expect is empty, which checks nothing", "add an expectation, or remove it.")
	}
	call.Text = d.optionalMatcher(n.Get("text"), matcherFields{})
	call.Reason = d.optionalMatcher(n.Get("reason"), matcherFields{})
	call.Details = d.optionalMatcher(n.Get("details"), matcherFields{open: true})
	if updates := n.Get("updates"); updates != nil {
		call.Updates = new(d.subjectMatcher(updates, grammar.Term{Form: grammar.Counted, Fields: grammar.Fields{"text": grammar.String, "details": grammar.JSON}}))
	}
	if images := n.Get("images"); images != nil {
		call.Images = new(d.subjectMatcher(images, grammar.Term{Form: grammar.Counted, Fields: grammar.Fields{"mimeType": grammar.String, "data": grammar.String}}))
	}
	if mocked := n.Get("mocked"); mocked != nil {
		call.Mocked = new(d.Boolean(mocked))
	}
	call.Outcome = d.outcome(n.Get("error"))
	// Only a block has a reason, so asking for one is asking for a block.
	if blocked := n.Get("blocked"); d.Boolean(blocked) || (blocked == nil && call.Reason != nil) {
		if call.Outcome != Succeeds && call.Outcome != Fails {
			d.Forbid(n, "names another outcome than a block", "keep one of the two.", "error")
		}
		call.Outcome = Blocked
	} else {
		d.Forbid(n, "is only given for a call that is blocked", "remove it, or expect `blocked: true`.", "reason")
	}
}

func (d *Reader) outcome(n *node) Outcome {
	switch fails, isSwitch := yamlread.AsBool(n); {
	case fails:
		return Fails
	case isSwitch || n == nil:
		return Succeeds
	}
	return Outcome(d.Choice(n, "true", "false", "thrown", "invalid", "unknown"))
}

func (d *Reader) arguments(n *node) map[string]any {
	if n == nil || n.Kind == yamltree.Null {
		return map[string]any{}
	}
	return yamlread.MapOf(&d.Decoder, n, yamlread.Value)
}

var builtInVariables = []string{"package", "project", "home", "model"}

// variable checks the name under which a value is kept.
func (d *Reader) variable(n *node) string {
	if !yamlread.VariableName.MatchString(n.Key) || slices.Contains(builtInVariables, n.Key) {
		d.Fail(n, fmt.Sprintf("%q cannot be a variable's name", n.Key),
			"use letters, digits and _, and none of "+strings.Join(builtInVariables, ", ")+".")
	}
	return n.Key
}

func (d *Reader) saves(n *node, sources ...string) []Save {
	var saves []Save
	for _, item := range d.Pairs(n) {
		save := Save{Line: item.Line, Name: d.variable(item)}
		if item.IsMap() {
			d.Object(item, "save")
			save.Path, save.Pattern = cmp.Or(d.NonBlank(item.Get("from")), "text"), d.pattern(item.Get("matches"))
		} else {
			save.Path = d.NonBlank(item)
		}
		save.Path = strings.NewReplacer("[", ".", "]", "").Replace(save.Path)
		if source, _, _ := strings.Cut(save.Path, "."); !slices.Contains(sources, source) {
			d.Fail(item, fmt.Sprintf("%s cannot be saved from %q", item.Key, save.Path),
				"start the path with "+strings.Join(sources, " or ")+", or use {matches: PATTERN}.")
		}
		saves = append(saves, save)
	}
	return saves
}

func (d *Reader) sideReply(n *node) SideReply {
	if n.IsScalar() || computed(d, n, (*Reader).reply) != nil {
		return SideReply{Line: n.Line, Model: d.script(n)}
	}
	d.Object(n, "side reply")
	side := SideReply{Line: n.Line, If: d.optionalMatcher(n.Get("if"), d.fieldsOf(Side))}
	switch answer := d.OneOf(n, "a side reply", "says", "error", "model"); answer.Key {
	case "says":
		side.Model = []Reply{{Line: n.Line, Says: d.Text(answer)}}
	case "error":
		status, message := d.providerError(answer)
		side.Model = []Reply{{Line: n.Line, Status: status, Error: message}}
	default:
		side.Model = d.script(answer)
	}
	for _, reply := range side.Model {
		for _, call := range reply.Calls {
			if call.ExpectLine != 0 || call.Save != nil {
				d.Fail(&node{Line: call.Line}, "the result of a side reply's call is not seen", "remove its `expect` and `save`, and check the step's `side`.")
			}
		}
	}
	return side
}

func (d *Reader) mock(n *node) Mock {
	results := yamlread.NonEmptyListOf(&d.Decoder, n, d.mockResult)
	for i := 1; i < len(results); i++ {
		if results[i-1].If == nil {
			d.Fail(n.Items[i], "this result is never used, because the one before it has no `if`", "put the result with no `if` last.")
		}
	}
	return Mock{Line: n.Line, Results: results}
}

func (d *Reader) mockResult(n *node) MockResult {
	if n.IsScalar() {
		return MockResult{Content: []any{d.contentBlock(n)}}
	}
	if from := computed(d, n, (*Reader).mockResult); from != nil {
		return MockResult{From: from}
	}
	d.Object(n, "mock")
	result := MockResult{
		If: d.optionalMatcher(n.Get("if"), matcherFields{arguments: true}), Real: d.Boolean(n.Get("real")),
		Content: yamlread.ListOf(d.AtMostOne(n, "text", "content"), d.contentBlock),
		Details: yamlread.Value(n.Get("details")), Error: d.Boolean(d.AtMostOne(n, "error", "isError")),
	}
	if result.Real {
		d.Forbid(n, "has no effect when the real tool runs", "remove it.", "text", "content", "details", "error", "isError")
	}
	return result
}

func (d *Reader) contentBlock(n *node) any {
	if n.Key == "content" && n.Get("type") != nil {
		return n.Value()
	}
	return map[string]any{"type": "text", "text": d.Text(n)}
}
