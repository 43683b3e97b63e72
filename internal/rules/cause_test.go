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
