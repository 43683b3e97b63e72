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
