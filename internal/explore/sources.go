package explore

import (
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/source/toolschema"
	"github.com/piverify/piverify/internal/sys/keyboard"
	"github.com/piverify/piverify/internal/sys/slicex"
)

const richAnswer = "# Done\n\nI read `README.md`:\n\n1. **One** 世界 🌍\n2. [Two](https://piverify.invalid/)\n\n```js\nconst a = 1;\n```\n\n| a | b |\n|---|---|\n| 1 | 2 |"

// builtInTurn is a turn with calls of Pi's own tools, less those that the package has replaced with one that is skipped.
func (e *explorer) builtInTurn(replies ...scenario.Reply) []scenario.Step {
	return turn(slicex.Filter(replies, func(reply scenario.Reply) bool {
		return len(reply.Calls) == 0 || !e.skips(evidence.Claim{Kind: evidence.Tools, Name: reply.Calls[0].Tool})
	})...)
}

// openingUses give the session a history, and the project a change to look at.
func (e *explorer) openingUses() []use {
	return []use{{steps: e.builtInTurn(
		call("read", `{"path":"README.md"}`),
		call("edit", `{"path":"src/index.js","edits":[{"oldText":"Hello","newText":"Hi"}]}`),
		scenario.Reply{Says: richAnswer},
	)}}
}

// maxSamples is how many sets of arguments a tool gets before others have had theirs.
const maxSamples = 12

// firstUses returns the uses of the tools, commands and shortcuts that have none yet.
func (e *explorer) firstUses(loaded *evidence.Loaded) []use {
	uses := e.usesOf(loaded)
	fresh := slicex.Filter(uses, func(u use) bool { return !e.planned[u.subject.Kind+"\x00"+u.subject.Name] })
	for _, u := range fresh {
		e.onceEver(u.subject.Kind, u.subject.Name)
	}
	return fresh
}

// bareUses call each tool and command once, with nothing to follow.
func (e *explorer) bareUses() []use {
	return slicex.Filter(e.usesOf(e.Loaded), func(u use) bool { return u.round == firstRound && u.subject.Kind != evidence.Shortcuts })
}

// usesOf puts the tools first, since commands may turn them off.
func (e *explorer) usesOf(loaded *evidence.Loaded) (uses []use) {
	for _, tool := range slices.Concat(loaded.Tools, loaded.MCPTools) {
		for n, with := range toolschema.Samples(tool.Parameters) {
			u := use{subject: evidence.Claim{Kind: evidence.Tools, Name: tool.Name, File: tool.File}, steps: turn(call(tool.Name, with))}
			if n >= maxSamples {
				u.round = lastRound
			} else if n > 0 {
				u.round = choiceRound
			}
			uses = append(uses, u)
		}
	}
	for _, command := range loaded.Of(evidence.Commands) {
		uses = append(uses, use{subject: command, steps: when("/" + command.Name)})
	}
	for _, shortcut := range loaded.Of(evidence.Shortcuts) {
		if len(keyboard.Strokes(shortcut.Name)) == 1 {
			uses = append(uses, use{subject: shortcut, steps: press(shortcut.Name)})
		}
	}
	return slicex.Filter(uses, func(u use) bool { return !e.skips(u.subject) })
}

// flagArguments give every flag at once. Pi takes a value after a boolean flag for true.
func (e *explorer) flagArguments() (args []string) {
	for _, flag := range e.Loaded.Of(evidence.Flags) {
		if !e.skips(flag) {
			args = append(args, "--"+scenario.Literal(flag.Name)+"=test")
		}
	}
	return args
}

// readsTyping matches code that takes part in the editor.
var readsTyping = regexp.MustCompile(`addAutocompleteProvider|setEditorComponent|onTerminalInput`)

func (e *explorer) typingUses() []use {
	if !e.CodeMatches(readsTyping) {
		return nil
	}
	typing := press("test ", "@", "tab", " ", "#", "r", "down", "tab", " ", "$", "tab", " ", "/", "tab", "left", wideText, "backspace", "up", "escape")
	// After Escape, a modal editor takes letters as commands.
	modal := slices.Concat(press("one two", "escape"), press(strings.Split("0wbe$hjklxudwp", "")...), press("i"))
	return []use{{steps: typing}, {round: choiceRound, steps: modal, variant: true}}
}
