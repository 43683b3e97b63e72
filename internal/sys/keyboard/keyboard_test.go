package keyboard

import (
	"slices"
	"testing"
)

func TestStrokes(t *testing.T) {
	for key, want := range map[string][]string{
		"Enter":        {"\r"},
		"shift+tab":    {"\x1b[Z"},
		"ctrl+c":       {"\x03"},
		"shift+a":      {"A"},
		"ctrl+shift+p": {"\x1b[112;6u"},
		"alt+enter":    {"\x1b[13;3u"},
		"ctrl+up":      {"\x1b[1;5A"},
		"shift+delete": {"\x1b[3;2~"},
		"ctrl+f1":      {"\x1b[1;5P"},
		"kitty+escape": {"\x1b[27u"},
		"kitty+ctrl+c": {"\x1b[99;5u"},
		"release+a":    {"\x1b[97;1:3u"},
		"release+up":   {"\x1b[1;1:3A"},
		"kitty+ab":     {"k", "i", "t", "t", "y", "+", "a", "b"},
		"Né+1":         {"N", "é", "+", "1"},
	} {
		if got := Strokes(key); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", key, got, want)
		}
	}
}
