package npm_test

import (
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/internal/testkit"
)

const demo = "@demo/lib"

func registryWith(t *testing.T, versions ...string) *testkit.Server {
	t.Helper()
	registry := testkit.Registry(t)
	for _, version := range versions {
		manifest := fmt.Sprintf(`{"name": %q, "version": %q, "engines": {"node": ">=8"}}`, demo, version)
		if err := registry.PublishFiles(map[string]string{"package.json": manifest}); err != nil {
			t.Fatal(err)
		}
	}
	return registry
}

func settings(t *testing.T, lines ...string) *npm.Settings {
	t.Helper()
	return npm.MustLoad(t, npm.Machine(t, map[string]string{".npmrc": strings.Join(lines, "\n")}))
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func TestPick(t *testing.T) {
	registry := registryWith(t, "1.0.0", "1.2.0", "2.0.0", "3.0.0-rc.1", "1.1.0")
	registry.Tag(demo, "next", "3.0.0-rc.1")
	packument, err := settings(t, "@demo:registry="+registry.URL).Packument(t.Context(), demo)
	if err != nil {
		t.Fatal(err)
	}
	for spec, want := range map[string]string{
		"": "1.1.0", "^1": "1.1.0", ">1.1": "2.0.0", "1.0.0": "1.0.0", "next": "3.0.0-rc.1", "^4": "", "beta": "",
	} {
		if got, ok := packument.Pick(spec); got.Version != want || ok != (want != "") {
			t.Errorf("Pick(%q) = %q, %t, want %q", spec, got.Version, ok, want)
		}
	}
}

func TestDownloadWithLogin(t *testing.T) {
	registry := registryWith(t, "1.0.0")
	s := settings(t, "registry="+registry.URL, registry.RequireToken("s3cret"))
	dst := filepath.Join(t.TempDir(), "lib.tgz")
	if err := s.Download(t.Context(), demo, "1.0.0", dst); err != nil || !fsx.Exists(dst) {
		t.Fatalf("Download() = %v", err)
	}
	for name, version := range map[string]string{demo: "2.0.0", "other": "1.0.0"} {
		if err := s.Download(t.Context(), name, version, dst); !errors.Is(err, npm.ErrNotFound) {
			t.Errorf("Download(%s@%s) = %v, want ErrNotFound", name, version, err)
		}
	}
}

// Each fault must be named both by our own requests and from the real npm's output.
func TestRegistryFaults(t *testing.T) {
	for _, test := range []struct {
		fault       testkit.Fault
		ours, blame string
	}{
		{testkit.Down, "cannot reach", "cannot be reached"},
		{testkit.Slow, "sent nothing for 100ms", "did not answer in time"},
		{testkit.Unauthorized, "refused the login (HTTP 401)", "refused the login"},
		{testkit.Broken, "answered HTTP 500", "is not working"},
		{testkit.Corrupt, "does not match", "is not working"},
	} {
		t.Run(string(test.fault), func(t *testing.T) {
			registry := registryWith(t, "1.0.0")
			registry.Fail(test.fault)
			lines := []string{"registry=" + strings.Replace(registry.URL, "//", "//me:hunter2@", 1), "fetch-retries=0"}
			if test.fault == testkit.Slow {
				lines = append(lines, "fetch-timeout=100")
			}
			s := settings(t, lines...)
			dst := filepath.Join(t.TempDir(), "lib.tgz")
			err := s.Download(t.Context(), demo, "1.0.0", dst)
			wantError(t, err, test.ours)
			if errors.Is(err, npm.ErrNotFound) || fsx.Exists(dst) || strings.Contains(fmt.Sprint(err), "hunter2") {
				t.Errorf("a fault was taken for absence, left a file or showed the password: %v", err)
			}
			wantError(t, npm.Blame(failedInstall(t, s, demo)), test.blame)
		})
	}
}

func TestBlameOnOtherFailuresOfNpm(t *testing.T) {
	registry := registryWith(t, "1.0.0")
	script := `{"name": "liar", "version": "1.0.0", "scripts": {"install": "echo code ECONNREFUSED && exit 1"}}`
	if err := registry.PublishFiles(map[string]string{"package.json": script}); err != nil {
		t.Fatal(err)
	}
	s := settings(t, "registry="+registry.URL, "fetch-retries=0")
	for _, spec := range []string{"absent", demo + "@2", "liar"} {
		if err := npm.Blame(failedInstall(t, s, spec)); err != nil {
			t.Errorf("installing %s: the package is at fault, but got %v", spec, err)
		}
	}
	wantError(t, npm.Blame(failedInstall(t, s, demo, "--offline")), "not in npm's cache")
	registry.Close()
	wantError(t, npm.Blame(failedInstall(t, s, demo)), "cannot be reached")
}

func TestBlameOnOutput(t *testing.T) {
	for output, want := range map[string]string{
		"npm warn tar TAR_ENTRY_ERROR ENOSPC: no space left on device, write\nadded 1 package": "the disk is full",
		"npm ERR! code SELF_SIGNED_CERT_IN_CHAIN":                                              "not trusted",
		"\x1b[1mnpm\x1b[22m \x1b[31merror\x1b[39m code ERR_SOCKET_TIMEOUT":                     "did not answer in time",
		"npm error code ENOENT\nnpm error syscall spawn git":                                   "needs Git",
		"npm error code EACCES\nnpm error path /home/me/.npm/_cacache/tmp/1":                   "npm's cache",
	} {
		wantError(t, npm.Blame(output), want)
	}
}

// failedInstall runs the real npm in a fresh home with the carried settings, and returns its output.
func failedInstall(t *testing.T, s *npm.Settings, args ...string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("needs npm")
	}
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, ".npmrc"), s.Npmrc(), 0o600); err != nil {
		t.Fatal(err)
	}
	result, err := proc.Run(t.Context(), proc.Spec{
		Path: "npm", Args: slices.Concat([]string{"install", "--prefix", t.TempDir()}, args), Dir: home,
		Env: append(s.Env(), "HOME="+home, "PATH="+os.Getenv("PATH")),
	})
	if err != nil || result.ExitCode == 0 {
		t.Fatalf("npm did not fail: %v\n%s", err, result.Output())
	}
	return result.Output()
}

func TestPrivateAuthority(t *testing.T) {
	server := httptest.NewTLSServer(registryWith(t, "1.0.0"))
	defer server.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	file := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(file, authority, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, trust := range []string{"cafile=" + file, fmt.Sprintf("ca[]=%q", authority), "strict-ssl=false"} {
		if _, err := settings(t, "registry="+server.URL, trust).Packument(t.Context(), demo); err != nil {
			t.Errorf("with %.10s: %v", trust, err)
		}
	}
	root := npm.Machine(t, map[string]string{".npmrc": "fetch-retries=0\nregistry=" + server.URL})
	_, err := npm.MustLoad(t, root).Packument(t.Context(), demo)
	wantError(t, err, "cannot trust")
	t.Setenv("NODE_EXTRA_CA_CERTS", file)
	if _, err := npm.MustLoad(t, root).Packument(t.Context(), demo); err != nil {
		t.Errorf("with NODE_EXTRA_CA_CERTS: %v", err)
	}
}

func TestProxy(t *testing.T) {
	// The loopback registry answers a proxy's request as its own, so the host is never looked up.
	proxy := registryWith(t, "1.0.0")
	if _, err := settings(t, "registry=http://registry.test", "proxy="+proxy.URL).Packument(t.Context(), demo); err != nil {
		t.Errorf("with npm's proxy setting: %v", err)
	}
	root := npm.Machine(t, map[string]string{".npmrc": "registry=http://registry.test"})
	t.Setenv("HTTP_PROXY", proxy.URL)
	if _, err := npm.MustLoad(t, root).Packument(t.Context(), demo); err != nil {
		t.Errorf("with HTTP_PROXY: %v", err)
	}
}

func TestLoginDoesNotFollowARedirect(t *testing.T) {
	target := registryWith(t, "1.0.0")
	target.RequireToken("s3cret")
	front := httptest.NewServer(http.RedirectHandler(target.URL+demo, http.StatusFound))
	defer front.Close()
	s := settings(t, "registry="+front.URL, strings.TrimPrefix(front.URL, "http:")+"/:_authToken=s3cret")
	_, err := s.Packument(t.Context(), demo)
	wantError(t, err, "refused the login")
}
