package sibling_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/monorepo/sibling"
	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/internal/rules"
	"github.com/piverify/piverify/internal/testkit"
	"github.com/piverify/piverify/internal/testkit/testtree"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
)

type files = map[string]string

func pkg(name, version string, more ...string) files {
	fields := append([]string{fmt.Sprintf(`"name": %q, "version": %q`, name, version)}, more...)
	return files{"package.json": "{" + strings.Join(fields, ",\n") + "}", "index.js": "published or not, the same"}
}

func needs(name, versions string) string {
	return fmt.Sprintf(`"dependencies": {%q: %q}`, name, versions)
}

func edited(f files) files {
	f["index.js"], f["new.js"] = "edited", ""
	return f
}

func packed(t *testing.T, f files) *pack.Tarball {
	t.Helper()
	archive, err := testkit.Archive("top", f)
	if err != nil {
		t.Fatal(err)
	}
	dir := testtree.New(t, testtree.Files{"x.tgz": string(archive)})
	tarball, findings, err := pack.File(t.Context(), filepath.Join(dir, "x.tgz"), pack.Options{Scratch: t.TempDir()})
	if tarball == nil {
		t.Fatal(findings, err)
	}
	return tarball
}

// userRegistry starts a registry that needs a login, and returns the user's settings for it.
func userRegistry(t *testing.T, published ...files) (*testkit.Server, *npm.Settings) {
	t.Helper()
	server := testkit.Registry(t)
	for _, f := range published {
		if err := server.PublishFiles(f); err != nil {
			t.Fatal(err)
		}
	}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(strings.ToLower(name), "npm_config_") {
			t.Setenv(name, "")
		}
	}
	dir := testtree.New(t, testtree.Files{"package.json": "{}", ".npmrc": "fetch-retries=0\nregistry=" + server.URL + "\n" + server.RequireToken("user-token")})
	settings, err := npm.Load(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	return server, settings
}

// resolve resolves the first of the packages, in a monorepo that has them all.
func resolve(t *testing.T, settings *npm.Settings, released bool, packages ...files) (sibling.Set, error) {
	t.Helper()
	w := &workspace.Workspace{}
	tarballs := map[*workspace.Member]*pack.Tarball{}
	for _, f := range packages {
		tarball := packed(t, f)
		m := &workspace.Member{Name: tarball.Manifest.Name, Version: tarball.Manifest.Version, Manifest: tarball.Manifest, Workspace: w}
		w.Members, tarballs[m] = append(w.Members, m), tarball
	}
	resolver := &sibling.Resolver{
		Open: func(context.Context, *workspace.Member) (*npm.Settings, string, error) {
			return settings, t.TempDir(), nil
		},
		Pack: func(_ context.Context, m *workspace.Member) (*pack.Tarball, []report.Finding, error) {
			if m.Manifest.RunsScripts() {
				return nil, []report.Finding{report.PackFailed.Finding("It failed.", "")}, nil
			}
			return tarballs[m], nil, nil
		},
	}
	if released {
		resolver.Released = w.Members
	}
	return resolver.Resolve(t.Context(), w.Members[0], tarballs[w.Members[0]])
}

func summary(set sibling.Set) string {
	var parts []string
	for _, s := range set.Unpublished {
		parts = append(parts, "serve "+s.Member.Name)
	}
	for _, f := range rules.Check(&evidence.Set{Packages: []*evidence.Package{{Siblings: set.Seen}}}) {
		parts = append(parts, strings.Join(strings.Fields(fmt.Sprintf("%s %s %s:%d %s", f.Severity, f.Rule, f.Name, f.Line, f.Detail)), " "))
	}
	if set.Blocked() {
		parts = append(parts, "blocked")
	}
	return strings.Join(parts, "; ")
}

func TestResolve(t *testing.T) {
	ext := pkg("ext", "1.0.0", needs("kit", "^2.0.0"))
	const private = `"private": true`
	for name, tc := range map[string]struct {
		monorepo, published []files
		alone               bool
		want                string
	}{
		"unpublished, through a cycle": {
			monorepo: []files{ext, pkg("kit", "2.1.0", needs("alias", "npm:@x/base@1")), pkg("@x/base", "1.0.0", needs("kit", "2"))},
			want:     "serve @x/base; serve kit",
		},
		"unpublished and not in the run": {
			monorepo: []files{ext, pkg("kit", "2.1.0")}, published: []files{pkg("kit", "2.0.0")}, alone: true,
			want: "serve kit; warning sibling-unpublished kit:2",
		},
		"out of range": {monorepo: []files{ext, pkg("kit", "3.0.0")}, alone: true},
		"published the same by another packer": {
			monorepo:  []files{ext, pkg("kit", "2.0.0", `"a": 1, "b": 2`, `"scripts": {"test": "x"}`)},
			published: []files{pkg("kit", "2.0.0", `"b": 2, "a": 1`, `"gitHead": "abc"`)}, alone: true,
		},
		"published otherwise, whose own needs count": {
			monorepo:  []files{ext, edited(pkg("kit", "2.0.0", needs("new", "1"))), pkg("new", "1.0.0"), pkg("old", "1.0.0")},
			published: []files{pkg("kit", "2.0.0", needs("old", "1"))},
			want:      "serve old; warning sibling-changed kit:2 changed index.js added new.js changed package.json",
		},
		"private, through a sibling": {
			monorepo: []files{ext, pkg("kit", "2.0.0", needs("base", "*")), pkg("base", "0.0.0", private)},
			want:     "serve kit; error local-dependency base:2; blocked",
		},
		"private, with its name taken": {
			monorepo: []files{ext, pkg("kit", "2.0.0", private)}, published: []files{pkg("kit", "2.5.0")},
			want: "warning local-dependency kit:2",
		},
		"private and bundled":  {monorepo: []files{pkg("ext", "1.0.0", needs("kit", "2"), `"bundleDependencies": ["kit"]`), pkg("kit", "2.0.0", private)}},
		"private and optional": {monorepo: []files{pkg("ext", "1.0.0", needs("kit", "2"), `"optionalDependencies": {"kit": "2"}`), pkg("kit", "2.0.0", private)}},
		"left to other rules":  {monorepo: []files{pkg("ext", "1.0.0", needs("kit", "workspace:*")), pkg("kit", "2.0.0", private)}},
		"cannot be packed": {
			monorepo: []files{ext, pkg("kit", "2.0.0", `"scripts": {"prepack": "exit 1"}`)},
			want:     "error pack-failed kit:2 It failed.; blocked",
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, settings := userRegistry(t, tc.published...)
			set, err := resolve(t, settings, !tc.alone, tc.monorepo...)
			if got := summary(set); got != tc.want || err != nil {
				t.Errorf("got %q, %v\nwant %q", got, err, tc.want)
			}
		})
	}
}

func TestARegistryFaultIsNotTakenForUnpublished(t *testing.T) {
	server, settings := userRegistry(t)
	server.Fail(testkit.Unauthorized)
	_, err := resolve(t, settings, true, pkg("ext", "1.0.0", needs("kit", "2")), pkg("kit", "2.0.0"))
	if err == nil || !strings.Contains(err.Error(), "refused the login") {
		t.Errorf("error = %v", err)
	}
}

func TestIsPublishedAsksWhereNPMWouldPublish(t *testing.T) {
	_, settings := userRegistry(t, pkg("@x/kit", "1.0.0"))
	other, empty := testkit.Registry(t), testkit.Registry(t)
	if err := other.PublishFiles(pkg("@x/kit", "2.0.0")); err != nil {
		t.Fatal(err)
	}
	resolver := &sibling.Resolver{Open: func(context.Context, *workspace.Member) (*npm.Settings, string, error) { return settings, "", nil }}
	for publishConfig, published := range map[string]string{
		`{}`: "1.0.0",
		fmt.Sprintf(`{"registry": %q}`, other.URL):                               "2.0.0",
		fmt.Sprintf(`{"registry": %q, "@x:registry": %q}`, empty.URL, other.URL): "2.0.0",
		fmt.Sprintf(`{"registry": %q}`, empty.URL):                               "",
	} {
		for _, version := range []string{"1.0.0", "2.0.0"} {
			got, err := resolver.IsPublished(t.Context(), nil, packed(t, pkg("@x/kit", version, `"publishConfig": `+publishConfig)))
			if got != (version == published) || err != nil {
				t.Errorf("%s with %s: published = %t, %v", version, publishConfig, got, err)
			}
		}
	}
}

func TestASiblingOnItsOwnRegistryIsNotCalledUnpublished(t *testing.T) {
	_, settings := userRegistry(t)
	other := testkit.Registry(t)
	kit := pkg("kit", "2.0.0", fmt.Sprintf(`"publishConfig": {"registry": %q}`, other.URL))
	for _, want := range []string{"serve kit; warning sibling-unpublished kit:2", "serve kit"} {
		set, err := resolve(t, settings, false, pkg("ext", "1.0.0", needs("kit", "2")), kit)
		if got := summary(set); got != want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
		if err := other.PublishFiles(kit); err != nil {
			t.Fatal(err)
		}
	}
}

func TestA404WithoutALoginDoesNotMakeARestrictedSiblingUnpublished(t *testing.T) {
	_, loggedIn := userRegistry(t)
	anonymous := npm.Restore([]byte("registry="+testkit.Registry(t).URL), nil)
	for _, c := range []struct {
		settings *npm.Settings
		access   string
		hidden   bool
	}{{anonymous, "restricted", true}, {anonymous, "public", false}, {loggedIn, "restricted", false}} {
		kit := pkg("@a/kit", "1.0.0", fmt.Sprintf(`"publishConfig": {"access": %q}`, c.access))
		set, err := resolve(t, c.settings, false, pkg("ext", "1.0.0", needs("@a/kit", "1")), kit)
		unpublished := strings.Contains(summary(set), "sibling-unpublished")
		if err != nil || len(set.Unpublished) != 1 || unpublished == c.hidden || strings.Contains(fmt.Sprint(set.Notes), "logged in") != c.hidden {
			t.Errorf("%s, hidden %t: got %q, %q and %v", c.access, c.hidden, summary(set), set.Notes, err)
		}
	}
}
