package explore

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/source/toolschema"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// This file has the package's hooks meet texts that its regular expressions match.

var (
	regexpLiteral = regexp.MustCompile(`(?m)(?:[(=,:!\[\s]|^)/((?:[^/\\\s\[*]|\\.|\[(?:[^\]\\\n]|\\.)*\])(?:[^/\\\n\[]|\\.|\[(?:[^\]\\\n]|\\.)*\])*)/[dgimsuy]*\s*[.,;)\]\n]`)
	lookaround    = regexp.MustCompile(`\(\?<?[=!][^()]*\)`)
	soughtText    = regexp.MustCompile(`\b(?:text|prompt|command|content|line|cmd)\??\.(?:startsWith|includes)\(["']([^"'\n\\]{3,40})["']`)
	seesTurns     = regexp.MustCompile(`^(input|before_agent_start|context|tool_|message_end|turn_end|agent_end)`)
)

func (e *explorer) hooks(events ...string) bool {
	return slices.ContainsFunc(e.Loaded.Names(evidence.Hooks), func(event string) bool { return slices.Contains(events, event) })
}

// soughtTexts returns a line for each of the code's patterns.
func (e *explorer) soughtTexts() []string {
	texts := submatches(soughtText, e.Texts)
	for _, pattern := range submatches(regexpLiteral, e.Texts) {
		texts = slicex.AppendNew(texts, strings.TrimSpace(toolschema.Matching(lookaround.ReplaceAllString(pattern, ""))))
	}
	return first(3*maxChoices, slicex.Filter(texts, func(text string) bool { return len(text) >= 3 && !strings.ContainsFunc(text, unicode.IsControl) }))
}

// patternTurn has those lines in a prompt, a file, a tool's result and an answer.
func (e *explorer) patternTurn() []scenario.Step {
	text := strings.Join(e.soughtTexts(), "\n") + "\n\nPlan:\n1. Read the code first\n2. Change the greeting\n"
	steps := e.builtInTurn(
		call("write", jsonx.String(map[string]string{"path": "notes on it.md", "content": text})), call("read", `{"path":"notes on it.md"}`),
		e.withheld("git status --short"), scenario.Reply{Says: scenario.Literal(text)},
	)
	steps[0].Input = scenario.Literal("See " + strings.ReplaceAll(text, "\n", " ") + "now.")
	return steps
}

// withheld returns a reply with shell commands that only the hooks are to see.
func (e *explorer) withheld(commands ...string) (reply scenario.Reply) {
	for _, command := range commands {
		made := call("bash", jsonx.String(map[string]string{"command": command})).Calls[0]
		made.Outcome = scenario.Blocked
		reply.Calls = append(reply.Calls, made)
	}
	return reply
}

var shellExample = regexp.MustCompile(`(?m)(?:^(?:\$ )?|\x60)((?:git|gh|rm|sudo|find|curl|cat|grep|ls|npm run|python3?) [^\x60\n]{1,80})`)

func (e *explorer) patternUses() (uses []use) {
	texts := e.soughtTexts()
	if len(texts) == 0 || !slices.ContainsFunc(e.Loaded.Names(evidence.Hooks), seesTurns.MatchString) {
		return nil
	}
	uses = []use{{round: eventRound, steps: e.patternTurn(), variant: true, label: "a turn with the texts that the code looks for"}}
	if e.hooks("tool_call") {
		commands := slices.Concat(first(maxChoices, submatches(shellExample, e.Docs)), first(maxChoices, texts))
		uses = append(uses, use{round: eventRound, steps: e.builtInTurn(e.withheld(commands...)), variant: true, label: "commands that the code looks for"})
	}
	// Pi takes a prompt that begins with one of these for a command.
	for _, text := range first(maxValues, slicex.Filter(texts, func(text string) bool { return e.hooks("input") && !strings.ContainsAny(text[:1], "/!") })) {
		uses = append(uses, use{round: variantRound, steps: when(text + " test"), variant: true})
	}
	return uses
}

// afterCommand follows a command with a turn, since it may have changed what the hooks do.
func afterCommand(e *explorer, res *result) []use {
	byUser := res.subject.Kind == evidence.Commands || res.subject.Kind == evidence.Shortcuts
	if !byUser || !res.isPlain() || !res.grew || res.opened || !slices.ContainsFunc(e.Loaded.Names(evidence.Hooks), seesTurns.MatchString) || !e.fewer(2*maxValues, "turns") {
		return nil
	}
	return []use{{
		subject: res.subject, round: variantRound, answers: res.answers, variant: true, label: res.name() + ", and a turn",
		steps: slices.Concat(do(scenario.NewSession), res.steps, e.patternTurn(), turn()),
	}}
}
