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

func TestAnUndefinedNameIsABugUnlessTheTourMadeItUp(t *testing.T) {
	for message, want := range map[string]bool{"test is not defined": false, "tests is not defined": false, "latest is not defined": true} {
		for _, e := range []Error{{Origin: ToolCall, Class: "ReferenceError", Message: message}, {Origin: ToolText, Message: "ReferenceError: " + message}} {
			if e.IsBug() != want {
				t.Errorf("%+v: want %t", e, want)
			}
		}
	}
}
