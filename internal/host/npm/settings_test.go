package npm

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
)

// Machine gives the test a home and a global config of its own, writes files
// below the folder that it returns, and clears the variables that npm reads.
func Machine(t *testing.T, files map[string]string) string {
	t.Helper()
	root := fsx.Real(t.TempDir())
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(strings.ToLower(name), "npm_config_") || slices.Contains(slices.Concat(proxyVariables, trustVariables, otherVariables), name) {
			t.Setenv(name, "")
		}
	}
	t.Setenv("HOME", filepath.Join(root, "home"))
	t.Setenv("USERPROFILE", filepath.Join(root, "home"))
	t.Setenv("PREFIX", filepath.Join(root, "global"))
	for name, content := range files {
		if err := fsx.WriteFile(filepath.Join(root, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

// MustLoad is Load for tests.
func MustLoad(t *testing.T, dir string) *Settings {
	t.Helper()
	s, err := Load(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestNearerLayersWin(t *testing.T) {
	root := Machine(t, map[string]string{
		"global/etc/npmrc":    "registry=https://global.test\n@a:registry=https://global.test\n@b:registry=https://global.test\n@c:registry=https://global.test\n@d:registry=https://global.test",
		"home/.npmrc":         "@a:registry=https://user.test\n@b:registry=https://user.test\n@c:registry=https://user.test\n@d:registry=https://user.test\ncache=~/npm-cache",
		"repo/package.json":   `{"workspaces": ["p"]}`,
		"repo/.npmrc":         "@a:registry=https://root.test\n@b:registry=https://root.test\n@c:registry=https://root.test",
		"repo/p/package.json": `{}`,
		"repo/p/.npmrc":       "@a:registry=https://member.test\n@b:registry=https://member.test",
	})
	t.Setenv("NPM_Config_@a:REGISTRY", "https://env.test/npm//")
	s := MustLoad(t, filepath.Join(root, "repo", "p"))
	for name, want := range map[string]string{
		"@a/x": "https://env.test/npm/", "@b/x": "https://member.test/", "@c/x": "https://root.test/",
		"@d/x": "https://user.test/", "@e/x": "https://global.test/", "a": "https://global.test/",
	} {
		if got := s.RegistryFor(name); got != want {
			t.Errorf("RegistryFor(%q) = %q, want %q", name, got, want)
		}
	}
	if want := filepath.Join(root, "home", "npm-cache"); s.CacheDir != want {
		t.Errorf("CacheDir = %q, want %q", s.CacheDir, want)
	}
}

func TestConfigFilesCanBeMoved(t *testing.T) {
	root := Machine(t, map[string]string{
		"home/.npmrc":             "registry=https://unused.test",
		"ci/npmrc":                "prefix=~/prefix\n@user:registry=https://user.test",
		"home/prefix/etc/npmrc":   "registry=https://global.test",
		"project/package.json":    "{}",
		"project/src/placeholder": "",
	})
	t.Setenv("NPM_CONFIG_USERCONFIG", filepath.Join(root, "ci", "npmrc"))
	s := MustLoad(t, filepath.Join(root, "project", "src"))
	if got := s.RegistryFor("x") + " " + s.RegistryFor("@user/x"); got != "https://global.test/ https://user.test/" {
		t.Errorf("registries are %s", got)
	}
}

func TestOnlyTheWayToTheRegistryIsCarried(t *testing.T) {
	root := Machine(t, map[string]string{
		"ca.pem": "",
		".npmrc": `
			cafile=ca.pem
			//r.test/:_authToken=${DEMO_TOKEN}
			//unset.test/:_authToken=${DEMO_UNSET}
			ignore-scripts=true
			legacy-peer-deps=true
			omit=optional
			before=2020-01-01
			fetch-timeout=99`,
	})
	t.Setenv("DEMO_TOKEN", "s3cret")
	t.Setenv("HTTPS_PROXY", "http://me:pa%24sword@proxy.test")
	for _, name := range []string{"dry_run", "workspaces", "global", "offline", "package_lock_only"} {
		t.Setenv("npm_config_"+name, "true")
	}
	s := MustLoad(t, root)
	ca := filepath.Join(root, "ca.pem")
	got := []any{string(s.Npmrc()), s.Env(), s.Files(), s.Secrets(), s.SecretFiles()}
	want := []any{
		"//r.test/:_authToken=\"s3cret\"\ncafile=" + quote(ca) + "\n",
		[]string{
			"HTTPS_PROXY=http://me:pa%24sword@proxy.test", "npm_config_audit=false", "npm_config_fetch_retries=1",
			"npm_config_fetch_retry_maxtimeout=2000", "npm_config_fetch_retry_mintimeout=500", "npm_config_fetch_timeout=99",
			"npm_config_fund=false", "npm_config_update_notifier=false",
		},
		[]string{ca},
		[]string{"pa%24sword", "pa$sword", "s3cret"},
		[]string{filepath.Join(root, ".npmrc")},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("Npmrc, Env, Files, Secrets, SecretFiles (-want +got):\n%s", diff)
	}
	if npmrc, env := s.SplitNpmrc(); strings.Contains(string(npmrc), "s3cret") || len(env) != 1 || !strings.HasSuffix(env[0], "=s3cret") {
		t.Errorf("SplitNpmrc() = %q, %q", npmrc, env)
	}
}

func TestSecretsIncludeDecodedAndOverriddenOnes(t *testing.T) {
	root := Machine(t, map[string]string{
		"home/.npmrc": "//a.test/:_authToken=overridden\n//b.test/:_password=aHVudGVyMg==\n//c.test/:_auth=bWU6b3BlbnNlc2FtZQ==",
		".npmrc":      "//a.test/:_authToken=x",
	})
	want := []string{"bWU6b3BlbnNlc2FtZQ==", "aHVudGVyMg==", "opensesame", "overridden", "hunter2"}
	if diff := cmp.Diff(want, MustLoad(t, root).Secrets()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestRegistryMustBeAnAddress(t *testing.T) {
	root := Machine(t, map[string]string{".npmrc": "registry=registry.test"})
	if _, err := Load(t.Context(), root); err == nil || !strings.Contains(err.Error(), `"registry.test" is not an http`) {
		t.Errorf("Load() = %v", err)
	}
}

// npmrcForms has each form of value under a key that is carried and that npm will print.
const npmrcForms = "\ufeff; a comment\r\n# another\r\n" + `
	@plain:registry = https://a.test/   ; comment
	@escaped:registry=https://a.test/\;x\#y#comment
	@double:registry="https://a.test/;#\u0041"
	@single:registry='https://a.test/;'
	@equals:registry=https://a.test/?a=b==
	@variable:registry=https://${DEMO_HOST}/${DEMO_UNSET}
	@literal:registry=https://a.test/\${DEMO_HOST}
	@${DEMO_SCOPE}:registry=https://a.test/key
	@twice:registry=https://first.test
	@twice:registry=https://second.test
[section]
	@section:registry=https://a.test
`

var npmrcValues = config{
	"@plain:registry": "https://a.test/", "@escaped:registry": "https://a.test/;x#y",
	"@double:registry": "https://a.test/;#A", "@single:registry": "https://a.test/;",
	"@equals:registry": "https://a.test/?a=b==", "@variable:registry": "https://host.test/${DEMO_UNSET}",
	"@literal:registry": "https://a.test/${DEMO_HOST}", "@demo:registry": "https://a.test/key",
	"@twice:registry": "https://second.test",
}

func TestNpmrcForms(t *testing.T) {
	root := Machine(t, map[string]string{"home/.npmrc": npmrcForms})
	t.Setenv("DEMO_HOST", "host.test")
	t.Setenv("DEMO_SCOPE", "demo")
	original := filepath.Join(root, "home", ".npmrc")
	if diff := cmp.Diff(npmrcValues, readNpmrc(original)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(config{"ca": "a\n\nb", "flag": "true", "empty": ""}, parseNpmrc("ca[]=a\nca[]=b\nflag\nempty=${DEMO_UNSET?}")); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	if testing.Short() {
		return
	}
	carried := filepath.Join(root, "carried")
	if err := os.WriteFile(carried, MustLoad(t, root).Npmrc(), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, file := range []string{original, carried} {
		if diff := cmp.Diff(npmrcValues, asNpmReads(t, file)); diff != "" {
			t.Errorf("npm reads %s differently (-want +got):\n%s", file, diff)
		}
	}
}

func asNpmReads(t *testing.T, file string) config {
	t.Helper()
	result, err := proc.Run(t.Context(), proc.Spec{Path: "npm", Args: []string{"config", "list", "--json", "--userconfig", file}, Dir: t.TempDir()})
	if err != nil || result.ExitCode != 0 {
		t.Fatal(err, result.Output())
	}
	values := config{}
	for key, value := range gjson.Parse(result.Stdout).Map() {
		if strings.HasPrefix(key, "@") {
			values[key] = value.Str
		}
	}
	return values
}
