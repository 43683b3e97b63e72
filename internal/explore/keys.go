package explore

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/keyboard"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// opensFirst reports whether a result is the first of its use to have worked a component.
func (res *result) opensFirst() bool { return res.opened && res.isPlain() && res.keys == nil }

// otherRows chooses each row of a component as a list, for as long as that reaches new code, and types past the screen's edge there.
func otherRows(e *explorer, res *result) []use {
	if !res.opensFirst() || !e.fewer(2, res.subject.Name, "rows") {
		return nil
	}
	var row func(n int) []use
	row = func(n int) []use {
		keys := slices.Concat(press(slices.Repeat([]string{"down"}, n)...), press("enter", strings.Repeat("long text ", 9), "enter", "tab", "enter"))
		return []use{{
			subject: res.subject, round: variantRound, steps: res.steps, answers: res.answers, keys: keys, variant: true,
			label: fmt.Sprintf("%s, row %d", res.name(), n+1),
			next: func(chosen *result) []use {
				if n < maxChoices && (chosen.grew || n < 2) {
					return row(n + 1)
				}
				return nil
			},
		}}
	}
	return row(2)
}

var comparedKey = regexp.MustCompile(`\b(?:data|key|input|keyData) === ["'](\w)["']`)

// keysInCode returns those that the package's components know, but for the ones that close most of them.
func (e *explorer) keysInCode() []string {
	keys := submatches(comparedKey, e.Texts)
	for _, text := range e.Texts {
		for _, match := range listenedKey.FindAllStringSubmatch(text, -1) {
			keys = slicex.AppendNew(keys, modifierWords.Replace(strings.ToLower(match[1]))+match[2])
		}
	}
	return first(2*maxChoices, slicex.Filter(keys, func(key string) bool {
		return len(keyboard.Strokes(key)) == 1 && !slices.Contains([]string{"escape", "esc", "q", "ctrl+c", "ctrl+d", "ctrl+z", "enter", "return"}, key)
	}))
}

// namedKeys presses the keys that the code names. If one closes the component, the rest get another.
func namedKeys(e *explorer, res *result) []use {
	if !res.opensFirst() || !e.fewer(2, res.subject.Name, "named keys") {
		return nil
	}
	var from func(keys []string) []use
	from = func(keys []string) []use {
		if len(keys) == 0 {
			return nil
		}
		return []use{{
			subject: res.subject, round: variantRound, steps: res.steps, answers: res.answers, keys: press(keys...), variant: true,
			next: func(pressed *result) []use {
				taken := len(slicex.Filter(pressed.played, func(step scenario.Step) bool { return step.Action == scenario.Keys }))
				if taken == 0 || !pressed.grew {
					return nil
				}
				return from(keys[min(taken, len(keys)):])
			},
		}}
	}
	return from(e.keysInCode())
}

func (e *explorer) someKeys() (keys []scenario.Step) {
	known := append(e.keysInCode(), "down", "down", "up", "tab", "space", "enter", "test")
	for range maxSamples {
		keys = append(keys, press(pick(e, known))...)
	}
	return keys
}
