package registry_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/fake/registry"
	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/internal/testkit"
	"github.com/piverify/piverify/internal/testkit/testtree"
)

type files = map[string]string

func pkg(name, version string, more ...string) files {
	fields := append([]string{fmt.Sprintf(`"name": %q, "version": %q`, name, version)}, more...)
	return files{"package.json": "{" + strings.Join(fields, ",") + "}"}
}

func needs(name string) string {
	return fmt.Sprintf(`"dependencies": {%q: "1"}`, name)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A user has a registry and a cache.
type user struct {
	t        *testing.T
	settings *npm.Settings
}

func newUser(t *testing.T, npmrc string, env ...string) user {
	settings := npm.Restore([]byte("fetch-retries=0\n"+npmrc), env)
	settings.CacheDir = t.TempDir()
	return user{t, settings}
}

// loggedIn returns a user of a registry that needs a login.
func loggedIn(t *testing.T, published ...files) (user, *testkit.Server) {
	t.Helper()
	upstream := testkit.Registry(t)
	for _, f := range published {
		must(t, upstream.PublishFiles(f))
	}
	return newUser(t, "registry="+upstream.URL+"\n"+upstream.RequireToken("user-token")), upstream
}

// serve serves a package and its siblings.
func (u user) serve(offline bool, packages ...files) *registry.Server {
	u.t.Helper()
	var paths []string
	for _, f := range packages {
		archive, err := testkit.Archive("top", f)
		must(u.t, err)
		paths = append(paths, filepath.Join(testtree.New(u.t, testtree.Files{"x.tgz": string(archive)}), "x.tgz"))
	}
	server, err := registry.Serve(u.t.Context(), registry.Options{Upstream: u.settings, Package: paths[0], Siblings: paths[1:], Offline: offline})
	must(u.t, err)
	u.t.Cleanup(server.Close)
	return server
}

// install runs the real npm against a server, with a cache of its own.
func (u user) install(server *registry.Server, name string) (func(path string) string, proc.Result) {
	u.t.Helper()
	cache := u.t.TempDir()
	server.Prefetch(u.t.Context(), npm.Cache(cache))
	return u.runNpm(server.Npmrc(), cache, name)
}

// runNpm installs a package, and returns a function that gives the version at a path in node_modules.
func (u user) runNpm(npmrc []byte, cache, name string) (func(path string) string, proc.Result) {
	u.t.Helper()
	if testing.Short() {
		u.t.Skip("runs npm")
	}
	dir := testtree.New(u.t, testtree.Files{"package.json": "{}", ".npmrc": string(npmrc)})
	result, err := proc.Run(u.t.Context(), proc.Spec{
		Path: "npm", Dir: dir, Args: []string{"install", "--no-audit", "--no-update-notifier", "--fetch-retries=0", "--cache", cache, name},
	})
	must(u.t, err)
	return func(path string) string {
		manifest, _ := os.ReadFile(filepath.Join(dir, "node_modules", path, "package.json"))
		return gjson.GetBytes(manifest, "version").Str
	}, result
}

// get asks the server as npm would.
func get(t *testing.T, server *registry.Server, path string) (string, error) {
	t.Helper()
	settings := npm.Restore(server.Npmrc(), nil)
	body, err := settings.Open(t.Context(), settings.RegistryFor(path)+path)
	if err != nil {
		return "", err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	return string(data), err
}

func TestAddsTheTarballsAndKeepsTheLogin(t *testing.T) {
	u, _ := loggedIn(t, pkg("kit", "1.0.0"), pkg("kit", "2.9.0"), pkg("@x/secret", "1.0.0", needs("kit")))
	// npm would pass over a version whose engines do not fit.
	server := u.serve(false, pkg("kit", "2.0.0", needs("@x/base"), `"engines": {"node": ">=900"}`), pkg("@x/base", "1.0.0", needs("@x/secret")))
	versionAt, result := u.install(server, "kit")
	for path, want := range map[string]string{"kit": "2.0.0", "@x/base": "1.0.0", "@x/secret/node_modules/kit": "1.0.0"} {
		if got := versionAt(path); got != want {
			t.Errorf("%s is %q, want %s\n%s", path, got, want, result.Output())
		}
	}
}

func TestAnnouncesAShrinkwrap(t *testing.T) {
	u, upstream := loggedIn(t)
	pinned := pkg("ext", "v1.0.0+build")
	pinned["npm-shrinkwrap.json"] = "{}"
	for want, f := range map[bool]files{true: pinned, false: pkg("ext", "1.0.0")} {
		document, err := get(t, u.serve(false, f), "ext")
		must(t, err)
		if got := gjson.Get(document, `versions.1\.0\.0._hasShrinkwrap`); !got.Exists() || got.Bool() != want {
			t.Errorf("want %t in %s", want, document)
		}
	}
	if asked := upstream.Requests(); len(asked) > 0 {
		t.Errorf("a package with no dependencies asked the user's registry for %q", asked)
	}
}

func TestRevalidates(t *testing.T) {
	var version, sent atomic.Int32
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		etag := fmt.Sprintf(`"%d"`, version.Load())
		w.Header().Set("Cache-Control", "public, max-age=300")
		if w.Header().Set("ETag", etag); r.Header.Get("If-None-Match") == etag {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		sent.Add(1)
		fmt.Fprintf(w, `{"name": "dep", "edition": %s}`, etag)
	}))
	defer upstream.Close()
	u := newUser(t, "@x:registry="+upstream.URL)
	for _, step := range []struct{ version, sent int32 }{{1, 1}, {1, 1}, {2, 2}} {
		version.Store(step.version)
		document, err := get(t, u.serve(false, pkg("ext", "1.0.0")), "@x/dep")
		if err != nil || gjson.Get(document, "edition").Int() != int64(step.version) || sent.Load() != step.sent {
			t.Errorf("at %+v got %s (%v) after %d downloads", step, document, err, sent.Load())
		}
	}
}

func TestTellsWhoseFault(t *testing.T) {
	for _, c := range []struct {
		status           int
		body, path, want string
		// spoilsSuccess says that the fault counts even if npm went on without the dependency.
		spoilsSuccess bool
	}{
		{404, "{}", "dep", "", false},
		{401, "{}", "dep", "refused the login", false},
		{500, "{}", "dep", "HTTP 500", true},
		{200, "", "dep", "empty answer", true},
		{200, "{}\n", "dep", "empty answer", true},
		{200, "", "dep/-/dep-1.0.0.tgz", "empty answer", true},
		{200, "<html>Sign in</html>", "dep", "did not answer as an npm registry", true},
		{200, `{"name": "dep", "vers`, "dep", "did not answer as an npm registry", true},
	} {
		upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		server := newUser(t, "registry="+upstream.URL).serve(false, pkg("ext", "1.0.0"))
		_, err := get(t, server, c.path)
		upstream.Close()
		fault := server.Err(false)
		if errors.Is(err, npm.ErrNotFound) != (c.want == "") || (fault == nil) != (c.want == "") ||
			!strings.Contains(fmt.Sprint(fault), c.want) || (server.Err(true) != nil) != c.spoilsSuccess {
			t.Errorf("%+v: npm got %v, and the fault is %v", c, err, fault)
		}
	}
}

func TestOutputNamesTheUsersRegistries(t *testing.T) {
	server := newUser(t, "registry=https://me:secret@mirror.test/npm\n@x:registry=https://x.test").serve(false, pkg("ext", "1.0.0"))
	here := npm.Restore(server.Npmrc(), nil).RegistryFor("@x/dep")
	if got, want := server.AsUpstream("GET "+here+"dep and "+here+"@x%2fdep"), "GET https://mirror.test/npm/dep and https://x.test/@x%2fdep"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOffline(t *testing.T) {
	u, upstream := loggedIn(t, pkg("relayed", "1.0.0"), pkg("direct", "1.0.0"), pkg("uncached", "1.0.0"))
	u.install(u.serve(false, pkg("ext", "1.0.0", needs("relayed"))), "ext")
	u.runNpm(u.settings.Npmrc(), u.settings.CacheDir, "direct")
	asked := len(upstream.Requests())

	server := u.serve(true, pkg("ext", "2.0.0", `"dependencies": {"relayed": "1", "direct": "1", "kit": "1"}`), pkg("kit", "1.0.0"))
	if _, result := u.install(server, "ext"); result.ExitCode != 0 {
		t.Errorf("with all in the cache: %v\n%s", server.Err(false), result.Output())
	}
	server = u.serve(true, pkg("ext", "2.0.0", needs("uncached")))
	if _, result := u.install(server, "ext"); !strings.Contains(fmt.Sprint(server.Err(false)), "without --offline") {
		t.Errorf("with a dependency missing: %v\n%s", server.Err(false), result.Output())
	}
	if requests := upstream.Requests(); len(requests) > asked {
		t.Errorf("asked for %q", requests[asked:])
	}
}

func TestLendsTheLoginToNoOneElse(t *testing.T) {
	u, upstream := loggedIn(t, pkg("secret", "1.0.0"))
	tokenless := regexp.MustCompile(`(?m)^//.*\n`).ReplaceAll(u.serve(false, pkg("ext", "1.0.0")).Npmrc(), nil)
	if _, err := npm.Restore(tokenless, nil).Packument(t.Context(), "secret"); !errors.Is(err, npm.ErrRefused) || len(upstream.Requests()) > 0 {
		t.Errorf("got %v, requests = %q", err, upstream.Requests())
	}
}

func TestIsReachedPastTheUsersProxy(t *testing.T) {
	proxy := testkit.Registry(t)
	proxy.Fail(testkit.Down)
	u := newUser(t, "https-proxy="+proxy.URL, "NO_PROXY=intranet.example")
	server := u.serve(false, pkg("ext", "1.0.0"))
	npmrc := server.Npmrc()
	if _, result := u.install(server, "ext"); result.ExitCode != 0 || !strings.Contains(string(npmrc), "intranet.example") {
		t.Errorf("%s\n%s", result.Output(), npmrc)
	}
}

func TestNpmrcHasNoLogin(t *testing.T) {
	u := newUser(t, `registry=https://me:SECRET@mirror.test/
@x:registry=https://me:SECRET@x.test/
//mirror.test/:_authToken=SECRET
//x.test/:_auth=SECRET
//y.test/:_password=SECRET
//y.test/:keyfile=/SECRET
key=SECRET
cafile=/ca.pem`)
	if npmrc := string(u.serve(false, pkg("ext", "1.0.0")).Npmrc()); strings.Contains(npmrc, "SECRET") || !strings.Contains(npmrc, "/ca.pem") {
		t.Error(npmrc)
	}
}

func TestTarballsComeFromTheCacheWhileTheyAreTheSame(t *testing.T) {
	u, upstream := loggedIn(t, pkg("dep", "1.0.0"))
	fetch := func() (tarball string, downloads int) {
		server := u.serve(false, pkg("ext", "1.0.0"))
		_, err := get(t, server, "dep")
		must(t, err)
		tarball, err = get(t, server, "dep/-/dep-1.0.0.tgz")
		must(t, err)
		return tarball, strings.Count(fmt.Sprint(upstream.Requests()), ".tgz")
	}
	first, _ := fetch()
	if again, downloads := fetch(); again != first || downloads != 1 {
		t.Errorf("a second install made %d downloads in all", downloads)
	}
	cached, _ := filepath.Glob(filepath.Join(u.settings.CacheDir, "_cacache/content-v2/*/*/*/*"))
	must(t, os.WriteFile(cached[0], []byte("damaged"), 0o600))
	if again, _ := fetch(); again != first {
		t.Errorf("a damaged cache gave %q", again)
	}
	must(t, upstream.PublishFiles(pkg("dep", "1.0.0", `"description": "published again"`)))
	if changed, _ := fetch(); changed == first {
		t.Error("the cache hid a tarball that has changed")
	}
}

func TestTarballsNamedByAddressNeedNoLoginInNpm(t *testing.T) {
	u, upstream := loggedIn(t, pkg("linked", "1.0.0"), pkg("pinned", "1.0.0"), pkg("pinned", "1.1.0"))
	ext := pkg("ext", "1.0.0", fmt.Sprintf(`"dependencies": {"pinned": "1", "linked": "%slinked/-/linked-1.0.0.tgz"}`, upstream.URL))
	ext["npm-shrinkwrap.json"] = fmt.Sprintf(`{"lockfileVersion": 3, "packages": {"": %s,
		"node_modules/pinned": {"version": "1.0.0", "resolved": "%[2]spinned/-/pinned-1.0.0.tgz"},
		"node_modules/linked": {"version": "1.0.0", "resolved": "%[2]slinked/-/linked-1.0.0.tgz"}}}`, ext["package.json"], upstream.URL)
	for _, offline := range []bool{false, true} {
		versionAt, result := u.install(u.serve(offline, ext), "ext")
		if versionAt("ext/node_modules/pinned") != "1.0.0" || versionAt("ext/node_modules/linked") != "1.0.0" {
			t.Errorf("offline %t: %s", offline, result.Output())
		}
	}
}
