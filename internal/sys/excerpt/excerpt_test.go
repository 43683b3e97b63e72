package excerpt

import (
	"strings"
	"testing"
)

func TestOf(t *testing.T) {
	for text, want := range map[string]string{
		"a\r\nb\n":                           "a\nb",
		"1\n2\n3\n4\n5\n6":                   "1\n… 4 lines left out …\n6",
		"token " + strings.Repeat("x", 1000): "token …",
	} {
		if got := Of(text, 2); got != want {
			t.Errorf("Of(%.20q) = %q, want %q", text, got, want)
		}
	}
}
