package smoke

import (
	"encoding/json"
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"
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
		items := textItems(someTexts.Draw(t, "items")...)
		x, y := a.holds(items), b.holds(items)
		for law, holds := range map[string]bool{
			"not":       not(a).holds(items) == !x,
			"all":       Matcher{All: []Matcher{a, b}}.holds(items) == (x && y),
			"any":       Matcher{Any: []Matcher{a, b}}.holds(items) == (x || y),
			"order":     a.holds(rapid.Permutation(items).Draw(t, "shuffled")) == x,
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
		items := textItems(texts...)
		n := len(slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return !strings.Contains(text, needle) }))
		for law, holds := range map[string]bool{
			"contains":    contains(needle).holds(items) == (n > 0),
			"equals":      equals(needle).holds(items) == slices.Contains(texts, needle),
			"matches":     Matcher{Matches: regexp.QuoteMeta(needle)}.holds(items) == (n > 0),
			"count":       counted(contains(needle), n, n).holds(items),
			"wrong count": !counted(contains(needle), n+1, -1).holds(items),
			"bare count":  counted(Matcher{}, len(texts), len(texts)).holds(items),
		} {
			if !holds {
				t.Fatalf("%s disagrees", law)
			}
		}
	})
}

func TestASavedValueMatchesItselfAndIsExpandedOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		saved := rapid.OneOf(someText, rapid.Just("${x}"), rapid.Just("$${")).Draw(t, "saved")
		v := variables{}
		v.setText("x", saved)
		for _, m := range []Matcher{contains("${x}"), equals("${x}"), {Matches: "^${x}$"}} {
			if !v.matcher(m).holds(textItems(saved)) || v.matcher(m).holds(textItems("other")) {
				t.Fatalf("%v became %v", m, v.matcher(m))
			}
		}
	})
}

func TestVariables(t *testing.T) {
	v := variables{"id": gjson.Parse("42"), "list": gjson.Parse(`[1]`)}
	got := jsonx.String(v.value([]any{"${id}", "#${id}", "${list}", "${HOME} $id", "$${id}", []any{}}))
	if want := `[42,"#42",[1],"${HOME} $id","${id}",[]]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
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
		if got := test.matcher.holdsOf(details); got != test.want {
			t.Errorf("%v: got %t", test.matcher, got)
		}
	}
}
