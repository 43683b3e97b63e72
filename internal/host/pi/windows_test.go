package pi

import (
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/testkit"
	"github.com/piverify/piverify/sandbox"
)

func TestWindowsDetoursOnAnySystem(t *testing.T) {
	runtime := RuntimeOf(testkit.Pi(t, "1.10.0"))
	defer func(was bool) { onWindows = was }(onWindows)
	onWindows = true
	slot, err := sandbox.Claim(t.Context(), "detours", sandbox.Options{})
	must(t, err)
	defer func() { must(t, slot.Close()) }()
	home, err := slot.Empty(runtime).NewHome(sandbox.HomeOptions{})
	must(t, err)
	defer home.Close()
	server, err := model.Start(func(model.Request) model.Reply { return model.Reply{Text: "Grüße 世界"} })
	must(t, err)
	defer server.Close()
	session, err := Start(t.Context(), Options{Home: home, Mode: TUI, ModelURL: server.URL})
	must(t, err)
	must(t, session.Prompt("Hello."))
	must(t, session.Keys("a", "b", "\x1b[D", "c"))
	must(t, session.resize(40))
	screen := session.Screen()
	if !strings.Contains(screen, "Grüße 世界") || !strings.Contains(screen, "acb") || !strings.Contains(screen, strings.Repeat("─", 40)+"\n") {
		t.Errorf("the screen is:\n%s", screen)
	}
	// The snapshot is written as Pi exits.
	if end, err := session.Close(); err != nil || end.ExitCode != 0 || end.Snapshot == nil {
		t.Errorf("Pi ended with %+v, %v", end, err)
	}
}
