package smoke

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/sys/excerpt"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/slicex"
)

func (p *Player) judgeStep() {
	log := p.log[p.since:]
	p.since = len(p.log)
	if !p.scriptGoesOn {
		p.judgeScript()
	}
	if p.halted {
		return
	}
	text := strings.Join(slicex.Map(loggedItems(log, scenario.Check{Subject: scenario.Text}), func(it match.Item) string { return it.Texts[0] }), "\n")
	if p.action.Exits {
		p.judgeExit(text)
	}
	if p.action.judge != nil {
		p.action.judge(p, log)
	}
	p.check(p.step.Expect, log)
	if p.step.Action != scenario.CallTool { // Its call has done the saving.
		p.save(p.step.Save, text, gjson.Result{})
	}
}

func (p *Player) judgeExit(output string) {
	held, expected := p.exitCode == p.step.Exit, fmt.Sprint("exit code ", p.step.Exit)
	if p.step.Fails {
		held, expected = p.exitCode != 0, "an exit code other than 0"
	}
	p.settle(expectsExit(p.step), held, func() evidence.Miss {
		miss := evidence.Miss{Line: p.step.Line, What: "the command did not exit as expected", Fix: "correct the command or the package, or expect its `exit` code."}
		miss.Expected, miss.Actual, miss.Detail = expected, fmt.Sprint("exit code ", p.exitCode), excerpt.Of(output, shownLines)
		return miss
	})
}

var slashCommand = regexp.MustCompile(`^/([\w:-]+)(\s|$)`)

// judgeCommand fails a command that does not exist, which Pi sends to the model
// without a word, unless the step shows that it is meant for the model.
func (p *Player) judgeCommand(log []observation) {
	name := slashCommand.FindStringSubmatch(p.step.Input)
	if name == nil {
		return
	}
	typed := match.Matcher{Equals: []byte(jsonx.String(strings.TrimSpace(p.step.Input)))}
	if !typed.Holds(p.items(log, scenario.Check{Subject: scenario.User})) {
		return
	}
	aboutModel := func(check scenario.Check) bool { return subjectOf(check).showsPrompt }
	if len(p.step.Model) == 0 && !slices.ContainsFunc(p.step.Expect, aboutModel) {
		p.fault(p.step.Line, fmt.Sprintf("/%s is no command, template or skill, so it went to the model as text", name[1]),
			"correct its name, or give the step a `model` if that is meant.", "")
	}
}

// judgeFailure sees to a turn that ended in an error. A package may abort one on purpose.
func (p *Player) judgeFailure(failure string, aborted bool) {
	switch {
	case failure == "" || p.halted:
	case p.scriptedErrors > 0:
		p.scriptedErrors--
	case aborted:
	case p.scenario.Live != nil:
		p.unusable, p.halted = liveError(excerpt.Of(failure, 2)), true
	default:
		p.fault(p.step.Line, "the model request failed", "correct the provider, or the hook that changed the request.", excerpt.Of(failure, shownLines))
		p.halted = true
	}
}

// judgeEvent sees to the events that a script or a budget depends on.
func (p *Player) judgeEvent(event evidence.Event) {
	switch event.Kind {
	case evidence.KindCall:
		if i := p.script.waitingFor(event.Call.ID); i >= 0 {
			scripted := p.script.waiting[i].Call
			p.script.waiting = slices.Delete(p.script.waiting, i, i+1)
			p.judgeCall(scripted, *event.Call)
		}
	case evidence.KindBash:
		p.exitCode = event.ExitCode
	case evidence.KindLimit:
		if !p.halted {
			p.fault(p.step.Line, fmt.Sprintf("the model needed more than the limit of %d turns", liveTurns(p.scenario.Live)), "raise live.turns, or ask for less.", "")
		}
		p.halted = true
	case evidence.KindNoModel:
		if !p.halted {
			p.fault(p.scenario.Line, "the package does not register the model "+event.Key, "correct `provider`, or register the model.", "The provider has: "+cmp.Or(event.Text, "no model"))
		}
		p.halted = true
	case evidence.KindMessage:
		if p.options.user == nil {
			p.judgeBudget()
			p.judgeFailure(event.Failure, event.Aborted)
		}
	}
}

// annotateMisses gives the new misses their trace and the screen, and the first of them what the package has printed.
func (p *Player) annotateMisses(screen string) {
	fresh := p.result.Misses[p.missesSeen:]
	for i := range fresh {
		miss := &fresh[i]
		if miss.Trace, miss.Screen = len(p.result.Traces), screen; miss.Detail == excerpt.Of(screen, shownLines) {
			miss.Detail = "" // It would only repeat the screen.
		}
	}
	if len(fresh) > 0 {
		printed := loggedItems(p.log[p.consoleShown:], scenario.Check{Subject: scenario.Console})
		lines := slicex.Map(printed, func(it match.Item) string { return match.Chomp(it.Texts[0]) })
		fresh[0].Console = excerpt.Of(strings.Join(lines, "\n"), shownLines)
		p.missesSeen, p.consoleShown = len(p.result.Misses), len(p.log)
	}
}
