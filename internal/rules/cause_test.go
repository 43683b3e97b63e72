package rules_test

import (
	"testing"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/testkit/recording"
)

func TestIsFault(t *testing.T) {
	const engine, own, world = evidence.ByEngine, evidence.ByPackage, evidence.ByWorld
	const tool, command = evidence.ToolCall, evidence.Command
	type e = evidence.Error
	for name, c := range map[string]struct {
		error         e
		madeUp, meant bool
	}{
		"the engine's, in a command":      {e{Origin: command, RaisedBy: engine, Went: evidence.ToPi}, true, true},
		"the engine's, in a tool":         {e{Origin: tool, RaisedBy: engine, Went: evidence.ToPi}, true, false},
		"the engine's, shown as text":     {e{Origin: tool, RaisedBy: engine, Went: evidence.Shown}, true, true},
		"the engine's, caught":            {e{Origin: tool, RaisedBy: engine, Went: evidence.Caught}, false, false},
		"the engine's, in evaluated text": {e{Origin: tool, RaisedBy: engine, Went: evidence.ToPi, Evaluated: true}, false, false},
		"a text that does not parse":      {e{Origin: command, RaisedBy: engine, Went: evidence.ToPi, Class: "SyntaxError"}, false, true},
		"a text that is no URL":           {e{Origin: tool, RaisedBy: engine, Went: evidence.Shown, Code: "ERR_INVALID_URL"}, false, false},
		"a path that is no string":        {e{Origin: tool, RaisedBy: engine, Went: evidence.Shown, Code: "ERR_INVALID_ARG_TYPE"}, true, true},
		"a TypeError on purpose":          {e{Origin: command, RaisedBy: own, Went: evidence.ToPi, Class: "TypeError"}, false, true},
		"a renderer's refusal":            {e{Origin: evidence.RenderCall, RaisedBy: own, Went: evidence.ToPi}, true, true},
		"a stale ctx":                     {e{Origin: command, RaisedBy: evidence.ByPi, Went: evidence.Shown, Code: evidence.CodeStale}, true, true},
		"a missing program, passed on":    {e{Origin: tool, RaisedBy: world, Went: evidence.ToPi, Code: "ENOENT"}, false, false},
		"a missing program, uncaught":     {e{RaisedBy: world, Went: evidence.Uncaught, Code: "ENOENT"}, true, true},
		"a missing file of its own":       {e{Origin: command, RaisedBy: world, Went: evidence.ToPi, Code: "ENOENT", NamesOwnPath: true}, true, true},
		"a denied connection, uncaught":   {e{RaisedBy: world, Went: evidence.Uncaught, Denial: &evidence.Denial{Kind: "connect"}}, true, true},
		"a denied write, uncaught":        {e{RaisedBy: world, Went: evidence.Uncaught, Denial: &evidence.Denial{Kind: "write"}}, false, true},
		"a read of the checkout":          {e{Origin: tool, RaisedBy: world, Went: evidence.Shown, Code: "EACCES", Denial: &evidence.Denial{Anyway: true}}, true, true},
		"a hook that does not return":     {e{Origin: evidence.Hook, Went: evidence.Stuck}, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			if got := rules.IsFault(evidence.Trace{Intent: scenario.MadeUp}, c.error); got != c.madeUp {
				t.Errorf("with made-up input: %v", got)
			}
			if got := rules.IsFault(evidence.Trace{Intent: scenario.Valid}, c.error); got != c.meant {
				t.Errorf("in a step that somebody meant: %v", got)
			}
		})
	}
}

func TestNothingIsBlamedOnWhatWasMadeUp(t *testing.T) {
	type e = evidence.Error
	mistake := e{Origin: evidence.ToolCall, Class: "TypeError", RaisedBy: evidence.ByEngine, Went: evidence.ToPi}
	for name, c := range map[string]struct {
		fault scenario.Fault
		error e
		want  bool
	}{
		"a member that the reply may lack":   {"", mistake, false},
		"the same, of which Pi dies":         {"", e{Class: "TypeError", RaisedBy: evidence.ByEngine, Went: evidence.Uncaught}, false},
		"a member that a constant never has": {"", e{RaisedBy: evidence.ByEngine, Went: evidence.ToPi, Certain: true}, true},
		"a result that Pi cannot use":        {"", e{Went: evidence.Noticed, Code: evidence.BadResult}, false},
		"a hook that waits for a real reply": {"", e{Origin: evidence.Hook, Went: evidence.Stuck}, false},
		"a tool that fails with its service": {scenario.ErrorPage, mistake, false},
		"Pi dying of a refused connection":   {scenario.Refused, e{RaisedBy: evidence.ByWorld, Went: evidence.Uncaught}, true},
		"Pi dying of an error page":          {scenario.ErrorPage, e{Class: "SyntaxError", RaisedBy: evidence.ByEngine, Went: evidence.Uncaught}, true},
		"a hook that waits for ever":         {scenario.Hung, e{Origin: evidence.Hook, Went: evidence.Stuck}, true},
		"a whole page for the model":         {scenario.HugePage, e{Went: evidence.Noticed, Code: evidence.LongResult}, true},
	} {
		if got := rules.IsFault(evidence.Trace{Intent: scenario.Supplied, Fault: c.fault}, c.error); got != c.want {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestAKeyIsFollowedOnlyWhereItHarms(t *testing.T) {
	called := func(call evidence.Call, sentTo ...string) evidence.Trace {
		call.Name = "get"
		trace := evidence.Trace{Entered: []evidence.Claim{{Kind: evidence.Tools, Name: "get"}}, Events: []evidence.Event{{Call: &call}}}
		trace.Effects.KeySentTo = sentTo
		return trace
	}
	key := []byte(`{"key": "` + scenario.MadeUpKey + `"}`)
	for name, c := range map[string]struct {
		trace evidence.Trace
		want  string
	}{
		"in details":                  {called(evidence.Call{Details: key}), evidence.KeyShown},
		"in an entry":                 {evidence.Trace{Events: []evidence.Event{{Kind: evidence.KindEntry, Data: key}}}, evidence.KeyShown},
		"in a notice to its own user": {evidence.Trace{Events: []evidence.Event{{Kind: evidence.KindNotify, Text: string(key)}}}, ""},
		"in a call that was given it": {called(evidence.Call{Arguments: key, Details: key}), ""},
		"to any page":                 {called(evidence.Call{Arguments: []byte(`{"url": "https://piverify.invalid/"}`)}, "piverify.invalid"), evidence.KeySent},
		"to the service for a page":   {called(evidence.Call{Arguments: []byte(`{"url": "https://piverify.invalid/"}`)}, "api.reader.example"), ""},
		"to the service's own server": {called(evidence.Call{Arguments: []byte(`{"baseUrl": "https://piverify.invalid/"}`)}, "piverify.invalid"), ""},
	} {
		got := ""
		for _, e := range rules.Compare(evidence.Traces{c.trace}) {
			got += e.Code
		}
		if got != c.want {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestAnAbortThatTimesOutIsOutlasted(t *testing.T) {
	stuck := []evidence.Error{{Went: evidence.Stuck, Origin: evidence.ToolCall, Name: "watch"}}
	for word, want := range map[string]string{scenario.Abort: evidence.AbortIgnored, scenario.Reload: ""} {
		got := ""
		for _, e := range rules.Compare(evidence.Traces{{Action: scenario.Do, Input: word, Errors: stuck}}) {
			got += e.Code
		}
		if got != want {
			t.Errorf("%s: %q", word, got)
		}
	}
}

// The saved tours are the corpus. They keep what is no fault, so that a wrong judgement would fail their scripts.
func TestSavedToursHaveFaultsAndRefusalsWhoseWordsDoNotMatter(t *testing.T) {
	judged := map[bool]int{}
	recording.Each(t, func(t *testing.T, call recording.Call) {
		for _, run := range recording.Runs([]recording.Call{call}) {
			for _, trace := range run.Tour.Traces() {
				for _, e := range trace.Errors {
					isFault := rules.IsFault(trace, e)
					judged[isFault]++
					for _, e.Message = range []string{"x is not a function", "Please set an API key"} {
						if rules.IsFault(trace, e) != isFault {
							t.Errorf("the words of %+v changed its judgement", e)
						}
					}
				}
			}
		}
	})
	if judged[true] < 20 || judged[false] < 20 {
		t.Errorf("the corpus has only %d faults and %d other errors", judged[true], judged[false])
	}
}
