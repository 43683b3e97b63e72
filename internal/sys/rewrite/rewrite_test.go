package rewrite_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/sys/rewrite"
)

type word string

type sample struct {
	Text, Spared string
	Named        word
	List, Empty  []string
	Next         *sample
	Table        map[string][]string
}

func TestStrings(t *testing.T) {
	with := func(text string) sample {
		return sample{
			Text: text, Spared: "a", Named: "a", List: []string{text}, Empty: []string{},
			Next: &sample{Text: text, Spared: "a"}, Table: map[string][]string{"a": {text}},
		}
	}
	original := with("a")
	if diff := cmp.Diff(with("A"), rewrite.Strings(original, strings.ToUpper, "sample.Spared")); diff != "" {
		t.Errorf("the copy (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(with("a"), original); diff != "" {
		t.Errorf("the original changed:\n%s", diff)
	}
}
