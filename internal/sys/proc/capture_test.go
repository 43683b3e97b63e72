package proc

import (
	"fmt"
	"strings"
	"testing"
)

func TestCaptureKeepsHeadAndTail(t *testing.T) {
	var c Capture
	for i := range 500_000 {
		_, _ = fmt.Fprintf(&c, "line-%d\n", i)
	}
	got := c.String()
	if len(got) > 2*kept+100 || !strings.HasPrefix(got, "line-0\n") || !strings.HasSuffix(got, "line-499999\n") {
		t.Fatalf("kept %d bytes: %.20q … %q", len(got), got, last([]byte(got), 20))
	}
	for line := range strings.Lines(got) {
		if line != "\n" && !strings.HasPrefix(line, "line-") && !strings.Contains(line, "bytes left out") {
			t.Errorf("a word was cut: %q", line)
		}
	}
}

func TestExcerpt(t *testing.T) {
	for text, want := range map[string]string{
		"a\r\nb\n":                           "a\nb",
		"1\n2\n3\n4\n5\n6":                   "1\n… 4 lines left out …\n6",
		"token " + strings.Repeat("x", 1000): "token …",
	} {
		if got := Excerpt(text, 2); got != want {
			t.Errorf("Excerpt(%.20q) = %q, want %q", text, got, want)
		}
	}
}
