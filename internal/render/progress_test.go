package render_test

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/charmbracelet/x/vt"

	"github.com/piverify/piverify/internal/render"
)

func TestPlainProgress(t *testing.T) {
	var out strings.Builder
	progress := render.NewProgress(&out, false)
	var group sync.WaitGroup
	for i := range 20 {
		group.Go(func() {
			done := progress.Start("pack\n")
			done(i > 0)
			done(false)
		})
	}
	group.Wait()
	progress.Close()
	lines := regexp.MustCompile(`(?m)^[✓✗] pack\\n \([\d.]+ m?s\)\n`).FindAllString(out.String(), -1)
	if len(lines) != 20 || strings.Join(lines, "") != out.String() || strings.Count(out.String(), "✗") != 1 {
		t.Errorf("got:\n%s", out.String())
	}
}

func TestLiveProgressLeavesOnlyTheLog(t *testing.T) {
	terminal := vt.NewEmulator(80, 5)
	shows := func(want string) {
		t.Helper()
		if got := strings.TrimSpace(regexp.MustCompile(` +\n`).ReplaceAllString(terminal.String(), "\n")); got != want {
			t.Errorf("the screen shows %q, want %q", got, want)
		}
	}
	progress := render.NewProgress(terminal, true)
	packed := progress.Start("pack")
	progress.Start("install")
	shows("[0 done] pack · install")
	fmt.Fprint(progress, "a log ")
	packed(true)
	fmt.Fprint(progress, "line\r\n")
	shows("a log line\n[1 done] install")
	progress.Start(strings.Repeat("long ", 40))
	progress.Close()
	shows("a log line")
}
