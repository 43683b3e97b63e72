package config

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/config/yamltree"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/scenario/grammar"
)

func (d *decoder) script(n *node) []scenario.Reply {
	return nonEmptyListOf(d, n, d.reply)
}

func (d *decoder) reply(n *node) scenario.Reply {
	if isScalar(n) {
		return scenario.Reply{Line: n.Line, Says: n.Text}
	}
	d.object(n, "reply")
	reply := scenario.Reply{Line: n.Line, Says: d.text(n.Get("says"))}
	calls := n.Get("calls")
	if !isScalar(calls) {
		d.forbid(n, "goes with a single call", "put it beside that call's `calls`, or check the indentation.", "with", "expect", "save", "abort")
	}
	switch failure := n.Get("error"); {
	case failure != nil:
		d.forbid(n, "cannot go with a provider's error", "for a tool that fails, write `expect: {error: true}`.", "calls", "says")
		reply.Status, reply.Error = d.providerError(failure)
	case isScalar(calls):
		reply.Calls = []scenario.Call{d.call(n)}
	case calls != nil:
		reply.Calls = nonEmptyListOf(d, calls, d.listedCall)
	default:
		d.oneOf(n, "a reply", "says", "calls", "error")
	}
	return reply
}

func (d *decoder) providerError(n *node) (status int, message string) {
	switch {
	case isInteger(n):
		status = d.integer(n, 400, 599)
	case isScalar(n):
		message = d.nonBlank(n)
	default:
		d.object(n, "provider error")
		status, message = d.integer(n.Get("status"), 400, 599), d.nonBlank(n.Get("message"))
	}
	status = cmp.Or(status, http.StatusInternalServerError)
	return status, cmp.Or(message, http.StatusText(status))
}

func (d *decoder) listedCall(n *node) scenario.Call {
	if isScalar(n) {
		return scenario.Call{Line: n.Line, Tool: d.nonBlank(n), With: map[string]any{}}
	}
	d.object(n, "call")
	return d.call(n)
}

func (d *decoder) call(n *node) scenario.Call {
	call := scenario.Call{
		Line: n.Line, Tool: d.nonBlank(d.oneOf(n, "a call", "calls")),
		With: d.arguments(n.Get("with")), Save: d.saves(n.Get("save"), "text", "details"), Abort: d.boolean(n.Get("abort")),
	}
	if expect := n.Get("expect"); expect != nil {
		call.ExpectLine = expect.Line
		d.callExpect(&call, expect)
	}
	return call
}

func (d *decoder) callExpect(call *scenario.Call, n *node) {
	if isScalar(n) {
		call.Text = d.optionalMatcher(n, matcherFields{})
		return
	}
	d.object(n, "call expect")
	if len(n.Items) == 0 {
		d.fail(n, "expect is empty, which checks nothing", "add an expectation, or remove it.")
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
		call.Mocked = new(d.boolean(mocked))
	}
	call.Outcome = d.outcome(n.Get("error"))
	// Only a block has a reason, so asking for one is asking for a block.
	if blocked := n.Get("blocked"); d.boolean(blocked) || (blocked == nil && call.Reason != nil) {
		if call.Outcome != scenario.Succeeds && call.Outcome != scenario.Fails {
			d.forbid(n, "names another outcome than a block", "keep one of the two.", "error")
		}
		call.Outcome = scenario.Blocked
	} else {
		d.forbid(n, "is only given for a call that is blocked", "remove it, or expect `blocked: true`.", "reason")
	}
}

func (d *decoder) outcome(n *node) scenario.Outcome {
	switch fails, isSwitch := asBool(n); {
	case fails:
		return scenario.Fails
	case isSwitch || n == nil:
		return scenario.Succeeds
	}
	return scenario.Outcome(d.choice(n, "true", "false", "thrown", "invalid", "unknown"))
}

func (d *decoder) arguments(n *node) map[string]any {
	if n == nil || n.Kind == yamltree.Null {
		return map[string]any{}
	}
	return mapOf(d, n, value)
}

var builtInVariables = []string{"package", "project", "home", "model"}

// variable checks the name under which a value is kept.
func (d *decoder) variable(n *node) string {
	if !variableName.MatchString(n.Key) || slices.Contains(builtInVariables, n.Key) {
		d.fail(n, fmt.Sprintf("%q cannot be a variable's name", n.Key),
			"use letters, digits and _, and none of "+strings.Join(builtInVariables, ", ")+".")
	}
	return n.Key
}

func (d *decoder) saves(n *node, sources ...string) []scenario.Save {
	var saves []scenario.Save
	for _, item := range d.pairs(n) {
		save := scenario.Save{Line: item.Line, Name: d.variable(item)}
		if isMap(item) {
			d.object(item, "save")
			save.Path, save.Pattern = cmp.Or(d.nonBlank(item.Get("from")), "text"), d.pattern(item.Get("matches"))
		} else {
			save.Path = d.nonBlank(item)
		}
		save.Path = strings.NewReplacer("[", ".", "]", "").Replace(save.Path)
		if source, _, _ := strings.Cut(save.Path, "."); !slices.Contains(sources, source) {
			d.fail(item, fmt.Sprintf("%s cannot be saved from %q", item.Key, save.Path),
				"start the path with "+strings.Join(sources, " or ")+", or use {matches: PATTERN}.")
		}
		saves = append(saves, save)
	}
	return saves
}

func (d *decoder) sideReply(n *node) scenario.SideReply {
	if isScalar(n) {
		return scenario.SideReply{Line: n.Line, Model: d.script(n)}
	}
	d.object(n, "side reply")
	side := scenario.SideReply{Line: n.Line, If: d.optionalMatcher(n.Get("if"), fieldsOf(scenario.Side))}
	switch answer := d.oneOf(n, "a side reply", "says", "error", "model"); answer.Key {
	case "says":
		side.Model = []scenario.Reply{{Line: n.Line, Says: d.text(answer)}}
	case "error":
		status, message := d.providerError(answer)
		side.Model = []scenario.Reply{{Line: n.Line, Status: status, Error: message}}
	default:
		side.Model = d.script(answer)
	}
	for _, reply := range side.Model {
		for _, call := range reply.Calls {
			if call.ExpectLine != 0 || call.Save != nil {
				d.fail(&node{Line: call.Line}, "the result of a side reply's call is not seen", "remove its `expect` and `save`, and check the step's `side`.")
			}
		}
	}
	return side
}

func (d *decoder) mock(n *node) scenario.Mock {
	results := nonEmptyListOf(d, n, d.mockResult)
	for i := 1; i < len(results); i++ {
		if results[i-1].If == nil {
			d.fail(n.Items[i], "this result is never used, because the one before it has no `if`", "put the result with no `if` last.")
		}
	}
	return scenario.Mock{Line: n.Line, Results: results}
}

func (d *decoder) mockResult(n *node) scenario.MockResult {
	if isScalar(n) {
		return scenario.MockResult{Content: []any{d.contentBlock(n)}}
	}
	d.object(n, "mock")
	result := scenario.MockResult{
		If: d.optionalMatcher(n.Get("if"), matcherFields{arguments: true}), Real: d.boolean(n.Get("real")),
		Content: listOf(d.atMostOne(n, "text", "content"), d.contentBlock),
		Details: value(n.Get("details")), Error: d.boolean(d.atMostOne(n, "error", "isError")),
	}
	if result.Real {
		d.forbid(n, "has no effect when the real tool runs", "remove it.", "text", "content", "details", "error", "isError")
	}
	return result
}

func (d *decoder) contentBlock(n *node) any {
	if n.Key == "content" && n.Get("type") != nil {
		return n.Value()
	}
	return map[string]any{"type": "text", "text": d.text(n)}
}
