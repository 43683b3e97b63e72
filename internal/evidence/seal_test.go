package evidence

import "testing"

func TestCausedBySeal(t *testing.T) {
	for text, want := range map[string]bool{
		"spawn git EACCES": true,
		"touch: cannot touch '/x': Permission denied": true,
		"TypeError: fetch failed":                     true,
		"Cannot read properties of undefined":         false,
		"ENOENT: no such file or directory":           false,
		"KEEPERMODE is not defined":                   false,
	} {
		if CausedBySeal(text) != want {
			t.Errorf("%q: want %t", text, want)
		}
	}
}
