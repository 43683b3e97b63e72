package sibling_test

import (
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/monorepo/sibling"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/internal/testkit"
	"github.com/piverify/piverify/internal/testkit/testtree"
	"github.com/piverify/piverify/pack"
)

func serve(t *testing.T, settings *npm.Settings, offline bool, siblings ...files) *sibling.Registry {
	t.Helper()
	var served []sibling.Sibling
	for _, f := range siblings {
		served = append(served, sibling.Sibling{Tarball: packed(t, f)})
	}
	registry, err := sibling.Serve(t.Context(), settings, served, offline)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(registry.Close)
	return registry
}

func npmInstall(t *testing.T, registry *sibling.Registry, spec string) proc.Spec {
	t.Helper()
	if testing.Short() {
		t.Skip("runs npm")
	}
	return proc.Spec{
		Path: "npm", Args: []string{"install", "--no-audit", "--no-update-notifier", "--fetch-retries=0", "--cache", t.TempDir(), spec},
		Dir: testtree.New(t, testtree.Files{"package.json": "{}", ".npmrc": string(registry.Npmrc())}),
	}
}

// install runs the real npm against the registry and returns its node_modules.
func install(t *testing.T, registry *sibling.Registry, name string) (string, proc.Result) {
	t.Helper()
	spec := npmInstall(t, registry, name)
	result, err := proc.Run(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(spec.Dir, "node_modules"), result
}

func TestRegistryAddsSiblingsAndKeepsTheLogin(t *testing.T) {
	_, settings := userRegistry(t, pkg("kit", "1.0.0"), pkg("kit", "2.9.0"), pkg("@x/secret", "1.0.0", needs("kit", "1")))
	registry := serve(t, settings, false, pkg("kit", "2.0.0", needs("@x/base", "1")), pkg("@x/base", "1.0.0", needs("@x/secret", "1")))
	modules, result := install(t, registry, "kit@2")
	for path, want := range map[string]string{"kit": "2.0.0", "@x/base": "1.0.0", "@x/secret/node_modules/kit": "1.0.0"} {
		if m, _, err := pack.ReadManifest(filepath.Join(modules, path)); m == nil || m.Version != want {
			t.Errorf("%s is %+v (%v), want %s\n%s", path, m, err, want, result.Output())
		}
	}
}

func TestRegistryTellsWhoseFault(t *testing.T) {
	server, settings := userRegistry(t)
	registry := serve(t, settings, false, pkg("kit", "2.0.0", needs("absent", "1")))
	if _, result := install(t, registry, "kit"); !strings.Contains(result.Output(), "E404") || registry.Err() != nil {
		t.Errorf("a missing dependency gave %v\n%s", registry.Err(), result.Output())
	}
	server.Fail(testkit.Broken)
	if _, result := install(t, registry, "kit"); result.ExitCode == 0 || registry.Err() == nil || !strings.Contains(registry.Err().Error(), "HTTP 500") {
		t.Errorf("a broken registry gave %v\n%s", registry.Err(), result.Output())
	}
}

func TestRegistryOffline(t *testing.T) {
	server, settings := userRegistry(t)
	if _, result := install(t, serve(t, settings, true, pkg("kit", "2.0.0")), "kit"); result.ExitCode != 0 || len(server.Requests()) > 0 {
		t.Errorf("requests = %q\n%s", server.Requests(), result.Output())
	}
	for _, missing := range []string{"@x/same-scope", "elsewhere"} {
		registry := serve(t, settings, true, pkg("@x/kit", "2.0.0", needs(missing, "1")))
		if _, result := install(t, registry, "@x/kit"); registry.Err() == nil || len(server.Requests()) > 0 {
			t.Errorf("%s: requests = %q\n%s", missing, server.Requests(), result.Output())
		}
	}
}

func TestRegistryLendsTheLoginToNoOneElse(t *testing.T) {
	server, settings := userRegistry(t, pkg("secret", "1.0.0"))
	address := regexp.MustCompile(`(?m)^@x:registry=(.*)`).FindSubmatch(serve(t, settings, false, pkg("@x/kit", "2.0.0")).Npmrc())[1]
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, string(address)+"secret", nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusUnauthorized || len(server.Requests()) > 0 {
		t.Errorf("status = %d, requests = %q", response.StatusCode, server.Requests())
	}
}

func TestRegistryIsReachedPastTheUsersProxy(t *testing.T) {
	_, settings := userRegistry(t)
	proxy := testkit.Registry(t)
	proxy.Fail(testkit.Down)
	for _, name := range []string{"HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy"} {
		t.Setenv(name, proxy.URL)
	}
	t.Setenv("no_proxy", "intranet.example")
	t.Setenv("NO_PROXY", "intranet.example")
	registry := serve(t, settings, false, pkg("kit", "2.0.0"))
	if _, result := install(t, registry, "kit"); result.ExitCode != 0 || !strings.Contains(string(registry.Npmrc()), "intranet.example") {
		t.Errorf("%s\n%s", result.Output(), registry.Npmrc())
	}
}

func TestRegistryOfflineUsesWhatAnEarlierRunCached(t *testing.T) {
	server, settings := userRegistry(t, pkg("dep", "1.0.0"))
	cache := t.TempDir()
	for _, offline := range []bool{false, true} {
		spec := npmInstall(t, serve(t, settings, offline, pkg("@x/kit", "2.0.0", needs("dep", "1"))), "@x/kit")
		spec.Args = append(spec.Args, "--cache", cache)
		if result, err := proc.Run(t.Context(), spec); err != nil || result.ExitCode != 0 {
			t.Fatalf("offline %t: %v\n%s", offline, err, result.Output())
		}
		server.Fail(testkit.Down)
	}
}
