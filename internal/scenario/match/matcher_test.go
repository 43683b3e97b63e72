package match

import (
	"encoding/json"
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/slicex"
)

func TestMain(m *testing.M) {
	// A fixed seed makes a failure repeatable; -rapid.seed on the command line tries another.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var (
	// A small alphabet makes matches and near misses common.
	someText  = rapid.StringOfN(rapid.RuneFrom([]rune(`ab.é"${`)), 1, 4, -1)
	someTexts = rapid.SliceOfN(someText, 0, 5)
)

func contains(text string) Matcher { return Matcher{Contains: []string{text}} }
func equals(value any) Matcher     { return Matcher{Equals: json.RawMessage(jsonx.String(value))} }
func not(m Matcher) Matcher        { return Matcher{Not: &m} }
func field(path string, m Matcher) Matcher {
	return Matcher{Fields: []Field{{path, m}}}
}

func counted(m Matcher, low, high int) Matcher {
	m.Count = &Range{low, high}
	return m
}

func someMatcher(depth int) *rapid.Generator[Matcher] {
	leaf := rapid.OneOf(
		rapid.Map(someText, contains),
		rapid.Map(someText, func(text string) Matcher { return equals(text) }),
		rapid.Map(someText, func(text string) Matcher { return Matcher{Matches: "^" + regexp.QuoteMeta(text)} }),
	)
	if depth == 0 {
		return leaf
	}
	inner := someMatcher(depth - 1)
	several := rapid.SliceOfN(inner, 1, 3)
	return rapid.OneOf(leaf, rapid.Map(inner, not),
		rapid.Map(several, func(parts []Matcher) Matcher { return Matcher{All: parts} }),
		rapid.Map(several, func(parts []Matcher) Matcher { return Matcher{Any: parts} }),
		rapid.Map(inner, func(m Matcher) Matcher { return counted(m, 1, 2) }),
	)
}

func TestMatchersObeyLogic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := someMatcher(2).Draw(t, "a"), someMatcher(2).Draw(t, "b")
		items := TextItems(someTexts.Draw(t, "items")...)
		x, y := a.Holds(items), b.Holds(items)
		for law, holds := range map[string]bool{
			"not":       not(a).Holds(items) == !x,
			"all":       Matcher{All: []Matcher{a, b}}.Holds(items) == (x && y),
			"any":       Matcher{Any: []Matcher{a, b}}.Holds(items) == (x || y),
			"order":     a.Holds(rapid.Permutation(items).Draw(t, "shuffled")) == x,
			"partition": Matcher{All: []Matcher{a}}.count(items)+not(a).count(items) == len(items),
		} {
			if !holds {
				t.Fatalf("the law of %s is broken by %v and %v", law, a, b)
			}
		}
	})
}

func TestMatchersAgreeWithStrings(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts, needle := someTexts.Draw(t, "texts"), someText.Draw(t, "needle")
		items := TextItems(texts...)
		n := len(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return !strings.Contains(text, needle) }))
		for law, holds := range map[string]bool{
			"contains":    contains(needle).Holds(items) == (n > 0),
			"equals":      equals(needle).Holds(items) == slices.Contains(texts, needle),
			"matches":     Matcher{Matches: regexp.QuoteMeta(needle)}.Holds(items) == (n > 0),
			"count":       counted(contains(needle), n, n).Holds(items),
			"wrong count": !counted(contains(needle), n+1, -1).Holds(items),
			"bare count":  counted(Matcher{}, len(texts), len(texts)).Holds(items),
		} {
			if !holds {
				t.Fatalf("%s disagrees", law)
			}
		}
	})
}

func TestMatchersOnJSON(t *testing.T) {
	details := gjson.Parse(`{"id":142,"code":"142","ok":true,"a.b":1,"tags":["x","y"],"stats":{"count":3},"none":null}`)
	for _, test := range []struct {
		matcher Matcher
		want    bool
	}{
		{field("id", contains("142")), true},
		{field("id", contains("42")), false},
		{field("code", contains("42")), true},
		{field("id", equals(142.0)), true},
		{field("id", equals("142")), false},
		{field("ok", contains("true")), true},
		{field("none", equals(nil)), true},
		{field("missing", equals(nil)), false},
		{field("missing", not(contains("x"))), true},
		{field("a.b", equals(1)), true},
		{field("stats.count", equals(3)), true},
		{field("stats", counted(Matcher{}, 3, 3)), true},
		{field("stats", equals(map[string]int{"count": 3})), true},
		{field("tags", equals("y")), true},
		{field("tags", equals([]string{"x", "y"})), true},
		{field("tags", equals([]string{"y", "x"})), false},
		{field("tags", field("0", equals("y"))), false},
		{field("tags", field("1", equals("y"))), true},
		{field("tags", counted(Matcher{}, 2, 2)), true},
		{contains(`"ok":true`), true},
	} {
		if got := test.matcher.HoldsOf(details); got != test.want {
			t.Errorf("%v: got %t", test.matcher, got)
		}
	}
}

func TestAMatcherHoldsJustWhenAllItsPartsDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, items := someMatcher(3).Draw(t, "matcher"), TextItems(someTexts.Draw(t, "items")...)
		if slicex.Every(m.Parts(), func(part Matcher) bool { return part.Holds(items) }) != m.Holds(items) {
			t.Fatalf("%v differs from its parts %v", m, m.Parts())
		}
	})
}
