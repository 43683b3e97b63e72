package smoke

import (
	"encoding/json"
	"flag"
	"os"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/sys/jsonx"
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
	someText = rapid.StringOfN(rapid.RuneFrom([]rune(`ab.é"${`)), 1, 4, -1)
)

func contains(text string) match.Matcher { return match.Matcher{Contains: []string{text}} }
func equals(value any) match.Matcher {
	return match.Matcher{Equals: json.RawMessage(jsonx.String(value))}
}
func not(m match.Matcher) match.Matcher { return match.Matcher{Not: &m} }
func field(path string, m match.Matcher) match.Matcher {
	return match.Matcher{Fields: []match.Field{{Path: path, Matcher: m}}}
}

func counted(m match.Matcher, low, high int) match.Matcher {
	m.Count = &match.Range{Min: low, Max: high}
	return m
}

func TestASavedValueMatchesItselfAndIsExpandedOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		saved := rapid.OneOf(someText, rapid.Just("${x}"), rapid.Just("$${")).Draw(t, "saved")
		v := variables{}
		v.setText("x", saved)
		for _, m := range []match.Matcher{contains("${x}"), equals("${x}"), {Matches: "^${x}$"}} {
			if !v.matcher(m).Holds(match.TextItems(saved)) || v.matcher(m).Holds(match.TextItems("other")) {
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
