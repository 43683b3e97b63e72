package inspect

import (
	"strings"
	"testing"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/internal/testkit"
	"github.com/piverify/piverify/internal/testkit/testtree"
	"github.com/piverify/piverify/sandbox"
)

func TestAPICheckIsKeptByContentAndSaysWhatDidNotRun(t *testing.T) {
	runtime := pi.RuntimeOf(testkit.Pi(t, "1.10.0"))
	runtime.DataDir = t.TempDir()
	full, empty := openCache(t, toolchain.Options{}), openCache(t, toolchain.Options{Dir: t.TempDir(), Offline: true})
	slot, err := sandbox.Claim(t.Context(), t.Name(), sandbox.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = slot.Close() }()
	const code = "export default (pi) => pi.exec();"
	// Each step sees what those before it have saved.
	for _, step := range []struct {
		name, code string
		cache      *toolchain.Cache
		timeout    time.Duration
		mismatches int
		partial    bool
		note       string
	}{
		{"no compiler", code, empty, time.Minute, 0, true, "The check of Pi's API did not run: the cache lacks a sound TypeScript"},
		{"no time", code, full, time.Nanosecond, 0, true, "The check of Pi's API did not run: timed out"},
		{"first answer", code, full, 5 * time.Minute, 1, false, ""},
		{"same code elsewhere, with no compiler and no index", code, empty, time.Minute, 1, false, "Which Pi the package needs is not known"},
		{"edited code, with no compiler", code + ";", empty, time.Minute, 0, true, "The check of Pi's API did not run"},
		{"large file", code + strings.Repeat(" ", 2<<20), full, time.Minute, 0, true, "too large: index.js."},
	} {
		tarball := unpacked(t, testtree.Files{"index.js": step.code})
		checker := NewInspector(tarball, "", &evidence.Contents{}).APIChecker(step.cache, slot, step.timeout)
		loaded := &evidence.Loaded{Claims: []evidence.Claim{{Kind: evidence.Extensions, Name: "index.js"}}}
		api, notes := checker.Check(t.Context(), &sandbox.Install{Runtime: runtime, Dir: tarball.Dir}, loaded, step.cache == empty)
		said := strings.Join(notes, "\n")
		if len(api.Mismatches) != step.mismatches || api.Partial != step.partial || api.NeedUnknown != strings.HasPrefix(step.note, "Which Pi") || !strings.Contains(said, step.note) || (said == "") != (step.note == "") {
			t.Errorf("%s: got %+v and the notes %q", step.name, api, notes)
		}
	}
}

func openCache(t *testing.T, options toolchain.Options) *toolchain.Cache {
	t.Helper()
	cache, err := toolchain.Open(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cache.Close() })
	return cache
}
