package smoke

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/piverify/piverify/internal/scenario/match"
)

// The letters are conditions that do not depend on each other.
var letters = []string{"a", "b", "c"}

// combinations draws matchers that combine the leaves in every way, with counts if wanted.
func combinations(leaf *rapid.Generator[match.Matcher], counts bool, depth int) *rapid.Generator[match.Matcher] {
	if depth == 0 {
		return leaf
	}
	inner := combinations(leaf, counts, depth-1)
	several := rapid.SliceOfN(inner, 1, 3)
	ways := []*rapid.Generator[match.Matcher]{
		leaf, rapid.Map(inner, not),
		rapid.Map(several, func(parts []match.Matcher) match.Matcher { return match.Matcher{All: parts} }),
		rapid.Map(several, func(parts []match.Matcher) match.Matcher { return match.Matcher{Any: parts} }),
	}
	if counts {
		ways = append(ways, rapid.Custom(func(t *rapid.T) match.Matcher {
			low := rapid.IntRange(0, 1).Draw(t, "min")
			return counted(match.Matcher{All: []match.Matcher{inner.Draw(t, "counted")}}, low, low+rapid.IntRange(0, 1).Draw(t, "range"))
		}))
	}
	return rapid.OneOf(ways...)
}

var someLetter = rapid.Map(rapid.SampledFrom(letters), contains)

// everyList returns each list of up to n items, where an item is any set of the letters.
func everyList(n int) [][]match.Item {
	lists := [][]match.Item{nil}
	if n == 0 {
		return lists
	}
	for _, rest := range everyList(n - 1) {
		for _, text := range []string{"-", "a", "b", "c", "ab", "ac", "bc", "abc"} {
			lists = append(lists, append(match.TextItems(text), rest...))
		}
	}
	return lists
}

func TestAnExpectationIsIneffectiveJustWhenNothingMakesItFail(t *testing.T) {
	for name, world := range map[string]struct {
		seen  sample
		lists [][]match.Item
	}{
		"any items":   {sample{}, everyList(3)},
		"one at most": {sample{single: true}, everyList(1)},
		"never any":   {sample{absent: &flaw{}}, everyList(0)},
	} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			counts := rapid.Bool().Draw(t, "counts")
			for _, part := range combinations(someLetter, counts, 3).Draw(t, "matcher").Parts() {
				canFail := slices.ContainsFunc(world.lists, func(items []match.Item) bool { return !part.Holds(items) })
				// Counts can depend on each other in ways that the rule does not follow. It must still raise no false alarm.
				if flagged := (variables{}).flawOf(part, world.seen) != nil; flagged && canFail || !flagged && !canFail && !counts {
					t.Fatalf("%v: can fail is %t, and flagged is %t", part, canFail, flagged)
				}
			}
		}))
	}
}

func TestAConditionThatNothingMatchesIsFoundWhereverItStands(t *testing.T) {
	impossible := []match.Matcher{
		contains("${typo}"), equals("#${typo}"), {Matches: "\bword"}, {Compare: []match.Comparison{{Operator: "gt", Number: "${typo}"}}},
		field("level", contains("Error")), field("level", not(contains("fatal"))), field("text", contains("${saved.typo}")),
	}
	possible := []match.Matcher{contains("${saved}"), contains("$${typo}"), {Matches: `\bword`}, field("level", contains("warn"))}
	vars, levels := variables{"saved": jsonText("x")}, fieldValues{"level": {"info", "warning", "error"}}
	rapid.Check(t, func(t *rapid.T) {
		m := combinations(rapid.SampledFrom(slices.Concat(impossible, possible, possible)), true, 2).Draw(t, "matcher")
		planted := m.Mentions(func(part match.Matcher) bool {
			return slices.ContainsFunc(impossible, func(leaf match.Matcher) bool { return leaf.String() == part.String() })
		})
		if found := vars.impossible(m, levels); planted != (found != nil) {
			t.Fatalf("%v gave %v", m, found)
		}
	})
}
