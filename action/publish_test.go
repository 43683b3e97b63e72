package action_test

// These tests run each publish recipe as it is written, with the real npm and registries on loopback.

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/monorepo/gate"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/internal/testkit"
	"github.com/piverify/piverify/internal/testkit/testtree"
	"github.com/piverify/piverify/pack"
)

// A publisher is a checkout whose npm has none of the user's settings and logins.
type publisher struct {
	dir string
	env []string
	// usual is npm's default registry, and other is one that a publishConfig names.
	usual, other *testkit.Server
	// logins are the lines of an .npmrc for both.
	logins string
}

func newPublisher(t *testing.T) *publisher {
	t.Helper()
	if testing.Short() || runtime.GOOS == "windows" {
		t.Skip("needs npm and a Unix shell")
	}
	t.Parallel()
	p := &publisher{dir: testtree.New(t, nil), usual: testkit.Registry(t), other: testkit.Registry(t)}
	p.logins = p.usual.RequireToken("usual") + "\n" + p.other.RequireToken("other") + "\n"
	p.env = []string{
		"PATH=" + filepath.Join(p.dir, "bin") + ":" + os.Getenv("PATH"), "HOME=" + t.TempDir(),
		"npm_config_registry=" + p.usual.URL, "npm_config_globalconfig=" + os.DevNull, "npm_config_update_notifier=false",
	}
	return p
}

// onGitHub lets npm fetch an identity token, as in a job with `id-token: write`.
func (p *publisher) onGitHub(t *testing.T) {
	t.Helper()
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]string{"value": testkit.IdentityToken})
	}))
	t.Cleanup(issuer.Close)
	p.env = append(p.env, "GITHUB_ACTIONS=true", "ACTIONS_ID_TOKEN_REQUEST_URL="+issuer.URL, "ACTIONS_ID_TOKEN_REQUEST_TOKEN=job")
}

func (p *publisher) run(t *testing.T, script string, env ...string) proc.Result {
	t.Helper()
	result, err := proc.Run(t.Context(), proc.Spec{Path: "bash", Args: []string{"-eo", "pipefail", "-c", script}, Dir: p.dir, Env: slices.Concat(p.env, env)})
	if err != nil {
		t.Fatal(err)
	}
	t.Log(result.Output())
	return result
}

func wantUploads(t *testing.T, registry *testkit.Server, want ...string) {
	t.Helper()
	var got []string
	for _, u := range registry.Uploads() {
		got = append(got, fmt.Sprintf("%s@%s tag=%s access=%s", u.Name, u.Version, u.Tag, u.Access))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("uploads (-want +got):\n%s", diff)
	}
}

// checkRecipe has a recipe publish every kind of package from the folder release.
func (p *publisher) checkRecipe(t *testing.T, script string, env ...string) {
	t.Helper()
	var releases []gate.Release
	for _, manifest := range []string{
		`{"name": "@demo/restricted", "version": "1.0.0", "publishConfig": {"access": "restricted"}}`,
		`{"name": "@demo/public", "version": "1.0.0-1", "publishConfig": {"access": "public", "tag": "canary"}}`,
		`{"name": "@demo/unsaid", "version": "1.0.0"}`,
		`{"name": "pi-prerelease", "version": "2.0.0-beta.1"}`,
		`{"name": "pi-private", "version": "1.0.0", "private": true}`,
		`{"name": "pi-elsewhere", "version": "1.0.0", "publishConfig": {"registry": "` + p.other.URL + `"}}`,
	} {
		releases = append(releases, gate.Release{Tarball: tarballOf(t, manifest)})
	}
	if err := gate.Write(filepath.Join(p.dir, "release"), releases, nil); err != nil {
		t.Fatal(err)
	}
	if code := p.run(t, script, env...).ExitCode; code != 0 {
		t.Fatalf("exit code %d", code)
	}
	wantUploads(t, p.usual,
		"@demo/restricted@1.0.0 tag=latest access=restricted", "@demo/public@1.0.0-1 tag=canary access=public",
		"@demo/unsaid@1.0.0 tag=latest access=", "pi-prerelease@2.0.0-beta.1 tag=beta access=")
	wantUploads(t, p.other, "pi-elsewhere@1.0.0 tag=latest access=")
	if !bytes.Equal(p.usual.Uploads()[0].Tarball, []byte(read(t, releases[0].Tarball.Path))) {
		t.Error("other bytes were published than those in the folder")
	}

	// npm now refuses the first package, and its dependents must not go out without it.
	if code := p.run(t, script, env...).ExitCode; code == 0 || len(p.usual.Uploads()) != 4 {
		t.Errorf("after a refusal: exit code %d, %d uploads", code, len(p.usual.Uploads()))
	}
}

func tarballOf(t *testing.T, manifest string) *pack.Tarball {
	t.Helper()
	archive, err := testkit.Archive("package", map[string]string{"package.json": manifest})
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "package.tgz")
	write(t, path, string(archive))
	tarball, findings, err := pack.File(t.Context(), path, pack.Options{Scratch: t.TempDir()})
	if tarball == nil {
		t.Fatal(findings, err)
	}
	return tarball
}

var codeBlock = regexp.MustCompile("(?s)```\\w+\n(.*?)```")

// recipeIn returns the page's one block of code that publishes.
func recipeIn(t *testing.T, page string) string {
	t.Helper()
	blocks := slices.DeleteFunc(codeBlock.FindAllStringSubmatch(read(t, page), -1), func(block []string) bool {
		return !strings.Contains(block[1], "npm publish")
	})
	if len(blocks) != 1 {
		t.Fatalf("%s has %d publish recipes, and one is tested", page, len(blocks))
	}
	return blocks[0][1]
}

// publishStep returns the script of the release job's last step, once it is sure that the job may ask for an identity token.
func publishStep(t *testing.T, workflow string) string {
	t.Helper()
	var parsed struct {
		Jobs map[string]struct{ Steps []step }
	}
	if err := yaml.Unmarshal([]byte(workflow), &parsed); err != nil || !strings.Contains(workflow, "id-token: write") {
		t.Fatalf("the workflow lacks `id-token: write`, or does not parse: %v", err)
	}
	steps := parsed.Jobs["release"].Steps
	return steps[len(steps)-1].Run
}

func TestWorkflowRecipePublishes(t *testing.T) {
	p := newPublisher(t)
	p.onGitHub(t)
	p.checkRecipe(t, publishStep(t, recipeIn(t, "../docs/action.md")), "TARBALLS="+filepath.Join(p.dir, "release"))
}

func TestScriptRecipePublishes(t *testing.T) {
	p := newPublisher(t)
	script := recipeIn(t, "../docs/releases.md")
	write(t, filepath.Join(p.dir, ".npmrc"), p.logins)
	write(t, filepath.Join(p.dir, "bin", "piverify"), "#!/bin/sh\n")
	p.checkRecipe(t, script)
}

func TestReleaseWorkflowPublishes(t *testing.T) {
	for version, tag := range map[string]string{"1.2.3": "latest", "1.3.0-rc.1": "next"} {
		t.Run(version, func(t *testing.T) {
			p := newPublisher(t)
			p.onGitHub(t)
			source, err := filepath.Abs("../npm")
			if err == nil {
				err = os.Symlink(source, filepath.Join(p.dir, "npm"))
			}
			if err != nil {
				t.Fatal(err)
			}
			testtree.Write(t, p.dir, testtree.Files{
				"dist/metadata.json": `{"version": "` + version + `"}`, "dist/piverify": "",
				"dist/artifacts.json": `[{"type": "Binary", "path": "dist/piverify", "goos": "linux", "goarch": "arm64"}]`,
			})
			if code := p.run(t, publishStep(t, read(t, "../.github/workflows/release.yml")), "GITHUB_REF_NAME=v"+version).ExitCode; code != 0 {
				t.Fatalf("exit code %d", code)
			}
			rest := "@" + version + " tag=" + tag + " access=public"
			wantUploads(t, p.usual, "@piverify/linux-arm64"+rest, "piverify"+rest)
		})
	}
}
