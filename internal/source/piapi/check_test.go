package piapi_test

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/piverify/piverify/internal/source/apiuse"
	"github.com/piverify/piverify/internal/source/piapi"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/internal/testkit"
)

// realCompiler returns the pinned compiler, and the package folder of a real Pi.
func realCompiler(t *testing.T) (compiler piapi.Compiler, piDir string) {
	t.Helper()
	pi, typescript := testkit.Pi(t, "1.10.0"), testkit.Compiler(t)
	return piapi.Compiler{Client: typescript.Client, Executable: typescript.Executable, Node: proc.Spec{Path: pi.Node, Dir: t.TempDir()}}, pi.PackageDir
}

var marker = regexp.MustCompile(`// (want|uses|ignores): (.+)`)

func TestCheck(t *testing.T) {
	t.Parallel()
	compiler, piDir := realCompiler(t)
	archive, err := txtar.ParseFile("testdata/package.txtar")
	tree := fsx.Real(t.TempDir())
	if err = errors.Join(err, txtar.Write(archive, tree)); err != nil {
		t.Fatal(err)
	}
	p := piapi.Package{Dir: filepath.Join(tree, "pkg"), Tree: tree}
	marked := map[string][]string{}
	for _, file := range archive.Files {
		name := path.Base(file.Name)
		if path.Dir(file.Name) != "pkg" || strings.Contains(name, ".skip.") || strings.HasSuffix(name, ".d.ts") {
			continue
		}
		if p.Files = append(p.Files, name); strings.Contains(name, ".entry.") {
			p.Entries = append(p.Entries, name)
		}
		for i, line := range strings.Split(string(file.Data), "\n") {
			if match := marker.FindStringSubmatch(line); match != nil {
				marked[match[1]] = append(marked[match[1]], fmt.Sprintf("%s:%d %s", name, i+1, match[2]))
			}
		}
	}
	usage, err := compiler.Check(t.Context(), collect(t, p), piDir)
	if err != nil {
		t.Fatal(err)
	}

	var mismatches, uses []string
	for _, m := range usage.Mismatches {
		mismatches = append(mismatches, describe(m))
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(marked["want"])), slices.Sorted(slices.Values(mismatches))); diff != "" {
		t.Errorf("mismatches (-want +got):\n%s", diff)
	}
	for _, use := range usage.Uses {
		uses = append(uses, fmt.Sprintf("%s:%d %s", use.File, use.Line, use.Member))
	}
	for _, use := range slices.Concat(marked["uses"], marked["ignores"]) {
		if got, want := slices.Contains(uses, use), slices.Contains(marked["uses"], use); got != want {
			t.Errorf("%s counts as a use: %t, want %t", use, got, want)
		}
	}
}

func describe(m apiuse.Mismatch) string {
	text := fmt.Sprintf("%s:%d %s %s", m.File, m.Line, m.Kind, m.Name)
	if m.Kind == apiuse.PartialMember {
		text += fmt.Sprintf(" of %q", m.Owner)
	}
	if m.Kind == apiuse.MissingOption || m.Kind == apiuse.NullValue || m.Kind == apiuse.WrongParameters {
		text += ": " + m.Member
	}
	for i, set := range []bool{m.Throws, m.Caught, m.Hidden, m.Cast, m.Unnarrowed, m.OldOrder} {
		if set {
			text += []string{" throws", " caught", " hidden", " cast", " unnarrowed", " old"}[i]
		}
	}
	return text
}

func TestIndex(t *testing.T) {
	t.Parallel()
	compiler, piDir := realCompiler(t)
	index, err := compiler.Index(t.Context(), piDir)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		owner, member string
		has, lacks    bool
	}{
		{"ExtensionCommandContext", "isProjectTrusted", true, false},
		{"ReadonlySessionManager", "appendCustomEntry", true, false},
		{"typeof SessionManager", "inMemory", true, false},
		{"ExtensionAPI.sendMessage.options", "triggerTurn", true, false},
		{"events", "turn_end", true, false},
		{"@mariozechner/pi-ai", "complete", true, false},
		{"typeof ModelRegistry", "create", false, true},
		{"BeforeAgentStartEvent", "prompt", false, true},
		{"@earendil-works/pi-ai/utils/json-parse", "parseStreamingJson", false, true},
		{"RenamedSince", "member", false, false},
	} {
		if use := (apiuse.Use{Owner: c.owner, Member: c.member}); index.Has(use) != c.has || index.Lacks(use) != c.lacks {
			t.Errorf("%s.%s: has %t and lacks %t, want %t and %t", c.owner, c.member, index.Has(use), index.Lacks(use), c.has, c.lacks)
		}
	}
}

func TestPiWithoutDeclarations(t *testing.T) {
	if _, err := (piapi.Compiler{}).Index(t.Context(), t.TempDir()); !errors.Is(err, piapi.ErrNoDeclarations) {
		t.Errorf("got %v, want ErrNoDeclarations", err)
	}
}

func collect(t *testing.T, p piapi.Package) *piapi.Sources {
	t.Helper()
	sources, err := piapi.Collect(p)
	if err != nil {
		t.Fatal(err)
	}
	return sources
}

func write(t *testing.T, files map[string]string) piapi.Package {
	t.Helper()
	dir := fsx.Real(t.TempDir())
	for name, text := range files {
		if err := fsx.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return piapi.Package{Dir: dir, Tree: dir, Files: []string{"index.ts"}, Entries: []string{"index.ts"}}
}

func TestDigestFollowsWhatTheCompilerReads(t *testing.T) {
	base := map[string]string{
		"package.json": `{"dependencies": {"library": "1", "other": "1"}}`, "index.ts": "a", "types.ts": "a", "README.md": "a",
		"node_modules/library/package.json": `{"peerDependencies": {"@earendil-works/pi-ai": "*"}}`, "node_modules/library/index.d.ts": "a",
		"node_modules/other/package.json": "{}", "node_modules/other/index.d.ts": "a",
	}
	before := collect(t, write(t, base)).Digest
	for file, matters := range map[string]bool{
		"index.ts": true, "types.ts": true, "node_modules/library/index.d.ts": true, "README.md": false, "node_modules/other/index.d.ts": false,
	} {
		edited := maps.Clone(base)
		edited[file] = "b"
		if changed := collect(t, write(t, edited)).Digest != before; changed != matters {
			t.Errorf("an edit of %s changes the digest: %t, want %t", file, changed, matters)
		}
	}
}

func TestLargeFileIsLeftOut(t *testing.T) {
	sources := collect(t, write(t, map[string]string{"index.ts": strings.Repeat(" ", 2<<20+1)}))
	if !sources.Empty() || !slices.Equal(sources.TooLarge(), []string{"index.ts"}) {
		t.Errorf("empty: %t, too large: %q", sources.Empty(), sources.TooLarge())
	}
}
