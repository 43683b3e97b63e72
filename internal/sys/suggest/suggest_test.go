package suggest

import "testing"

func TestClosest(t *testing.T) {
	for word, want := range map[string]string{"expcet": "expect", "Scenario": "scenarios", "banana": "", "x": ""} {
		if got, found := Closest(word, []string{"pi", "exercise", "expect", "scenarios"}); got != want || found != (want != "") {
			t.Errorf("Closest(%q) = %q, want %q", word, got, want)
		}
	}
}
