package smoke

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/proc"
)

func (p *stepRunner) judgeStep() {
	log := p.log[p.since:]
	p.since = len(p.log)
	if !p.scriptGoesOn {
		p.judgeScript()
	}
	if p.halted {
		return
	}
	text := strings.Join(mapped(loggedItems(log, Check{Subject: Text}), func(it item) string { return it.texts[0] }), "\n")
	if p.action.Exits {
		p.judgeExit(text)
	}
	if p.action.judge != nil {
		p.action.judge(p, log)
	}
	p.check(p.step.Expect, log)
	p.save(p.step.Save, text, gjson.Result{})
}

func (p *stepRunner) judgeExit(output string) {
	held, expected := p.exitCode == p.step.Exit, fmt.Sprint("exit code ", p.step.Exit)
	if p.step.Fails {
		held, expected = p.exitCode != 0, "an exit code other than 0"
	}
	p.settle(p.step.expectsExit(), held, func() evidence.Miss {
		miss := evidence.Miss{Line: p.step.Line, What: "the command did not exit as expected", Fix: "correct the command or the package, or expect its `exit` code."}
		miss.Expected, miss.Actual, miss.Detail = expected, fmt.Sprint("exit code ", p.exitCode), proc.Excerpt(output, shownLines)
		return miss
	})
}

var slashCommand = regexp.MustCompile(`^/([\w:-]+)(\s|$)`)

// judgeCommand fails a command that does not exist, which Pi sends to the model
// without a word, unless the step shows that it is meant for the model.
func (p *stepRunner) judgeCommand(log []observation) {
	name := slashCommand.FindStringSubmatch(p.step.Input)
	if name == nil {
		return
	}
	typed := Matcher{Equals: []byte(jsonx.String(strings.TrimSpace(p.step.Input)))}
	if !typed.holds(p.items(log, Check{Subject: User})) {
		p.commands[name[1]] = true
		return
	}
	aboutModel := func(check Check) bool { return check.subject().showsPrompt }
	if len(p.step.Model) == 0 && !slices.ContainsFunc(p.step.Expect, aboutModel) {
		p.fault(p.step.Line, fmt.Sprintf("/%s is no command, template or skill, so it went to the model as text", name[1]),
			"correct its name, or give the step a `model` if that is meant.", "")
	}
}

// judgeFailure sees to a turn that ended in an error. A package may abort one on purpose.
func (p *stepRunner) judgeFailure(failure string) {
	switch {
	case failure == "" || p.halted:
	case p.scriptedErrors > 0:
		p.scriptedErrors--
	case strings.Contains(strings.ToLower(failure), "aborted"):
	case p.scenario.Live != nil:
		p.unusable, p.halted = liveError(proc.Excerpt(failure, 2)), true
	default:
		p.fault(p.step.Line, "the model request failed", "correct the provider, or the hook that changed the request.", proc.Excerpt(failure, shownLines))
		p.halted = true
	}
}

// attachScreen adds the last screen to the misses that do not show one yet.
func (p *stepRunner) attachScreen() {
	for i := range p.result.Misses {
		if miss := &p.result.Misses[i]; miss.Screen == "" && p.screen != "" {
			if miss.Screen = p.screen; miss.Detail == proc.Excerpt(p.screen, shownLines) {
				miss.Detail = "" // It would only repeat the screen.
			}
		}
	}
}
