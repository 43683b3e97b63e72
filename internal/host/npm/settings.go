// Package npm knows how the user's npm reaches its registries, and how npm
// reads ranges and reports faults, without paying for a start of npm.
package npm

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/piverify/piverify/internal/sys/fsx"
)

const (
	defaultRegistry = "https://registry.npmjs.org/"
	socksPort       = "1080"
)

// carriedKeys say how to reach a registry or a compiler. Settings that change
// what gets installed (omit, ignore-scripts, legacy-peer-deps, before…) are
// left behind: the package's users do not have them.
var carriedKeys = []string{
	"registry", "replace-registry-host", "proxy", "https-proxy", "noproxy", "local-address", "maxsockets",
	"ca", "cafile", "cert", "key", "strict-ssl", "git", "nodedir", "python", "disturl", "dist-url",
}

// pathKeys name files or folders, which must be found from any working folder.
var pathKeys = []string{"cafile", "certfile", "keyfile", "nodedir"}

// The variables that the install step inherits. Those in trustVariables name files or folders.
var (
	proxyVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"}
	trustVariables = []string{"NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO"}
	otherVariables = []string{"NODE_USE_SYSTEM_CA", "NODE_TLS_REJECT_UNAUTHORIZED", "NODEJS_ORG_MIRROR"}
)

// patience replaces npm's defaults, which wait for minutes on a registry that
// is down. A value that the user has set wins.
var patience = config{
	"fetch-retries": "1", "fetch-retry-mintimeout": "500", "fetch-retry-maxtimeout": "2000", "fetch-timeout": "15000",
}

// Settings are the parts of the user's npm configuration that an install in a
// fresh home needs. They are safe for concurrent use.
type Settings struct {
	// CacheDir is npm's download cache.
	CacheDir string

	values      config
	variables   map[string]string
	secrets     []string
	secretFiles []string
	client      func() (*http.Client, error)
}

// Load reads the settings that npm would use in dir: from the environment,
// then the project's, the user's, the global and npm's built-in config file.
func Load(ctx context.Context, dir string) (*Settings, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	dir = fsx.Real(dir)
	s := &Settings{values: config{}, variables: inheritedVariables()}
	s.client = sync.OnceValues(s.newClient)

	s.add(environmentConfig(os.Environ()), "")
	for _, path := range projectConfigs(dir) {
		s.add(readNpmrc(path), path)
	}
	user := absolute(dir, cmp.Or(s.values["userconfig"], "~/.npmrc"))
	s.add(readNpmrc(user), user)
	builtin := readNpmrc(builtinConfig())
	prefix := cmp.Or(s.values["prefix"], builtin["prefix"], defaultPrefix())
	global := absolute(dir, cmp.Or(s.values["globalconfig"], builtin["globalconfig"], filepath.Join(prefix, "etc", "npmrc")))
	s.add(readNpmrc(global), global)
	s.add(builtin, "")
	s.add(patience, "")

	for key, value := range s.values {
		if slices.Contains(pathKeys, field(key)) && isSet(value) {
			s.values[key] = absolute(dir, value)
		}
	}
	s.CacheDir = absolute(dir, cmp.Or(s.values["cache"], defaultCache()))
	return s, s.checkRegistries()
}

// Restore returns the settings that Npmrc and Env were made from.
func Restore(npmrc []byte, env []string) *Settings {
	s := &Settings{values: config{}, variables: map[string]string{}}
	s.client = sync.OnceValues(s.newClient)
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); slices.Contains(slices.Concat(proxyVariables, trustVariables, otherVariables), name) {
			s.variables[name] = value
		}
	}
	s.add(environmentConfig(env), "")
	s.add(parseNpmrc(string(npmrc)), "")
	s.add(patience, "")
	return s
}

// add puts a layer below those already added, and notes its secrets even where they are overridden.
func (s *Settings) add(layer config, file string) {
	for key, value := range layer {
		if isCredential(key) && variable.MatchString(value) {
			continue // a release job's ${NPM_TOKEN}, unset here, is no login
		}
		if found := secretsIn(key, value); len(found) > 0 {
			s.secrets = append(s.secrets, found...)
			if file != "" && !slices.Contains(s.secretFiles, file) {
				s.secretFiles = append(s.secretFiles, file)
			}
		}
		if _, overridden := s.values[key]; !overridden {
			s.values[key] = value
		}
	}
}

func inheritedVariables() map[string]string {
	variables := map[string]string{}
	for _, name := range slices.Concat(proxyVariables, trustVariables, otherVariables) {
		value := os.Getenv(name)
		if value == "" {
			continue
		}
		if slices.Contains(trustVariables, name) && len(filepath.SplitList(value)) == 1 {
			value = absolute(fsx.Real("."), value)
		}
		variables[name] = value
	}
	return variables
}

// field returns the last part of a key such as //host/:_authToken or @scope:registry.
func field(key string) string { return key[strings.LastIndexByte(key, ':')+1:] }

func isSet(value string) bool { return value != "" && value != "null" && value != "false" }

// get returns a setting, or "" when it is unset or turned off.
func (s *Settings) get(key string) string {
	if !isSet(s.values[key]) {
		return ""
	}
	return s.values[key]
}

// carried returns the keys that go to an install, sorted.
func (s *Settings) carried() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.values)), func(key string) bool {
		return s.values[key] == "" ||
			!slices.Contains(carriedKeys, key) && !strings.HasPrefix(key, "//") && field(key) != "registry"
	})
}

// Npmrc returns a config file with the registries, logins, proxy and
// certificates. It holds secrets: no package's code may see it.
func (s *Settings) Npmrc() []byte { return s.npmrc(s.carried()) }

// NpmrcWithoutRegistries is Npmrc less the registries and every login for one.
func (s *Settings) NpmrcWithoutRegistries() []byte {
	return s.npmrc(slices.DeleteFunc(s.carried(), func(key string) bool {
		return strings.HasPrefix(key, "//") || field(key) == "registry" || key == "cert" || key == "key"
	}))
}

func (s *Settings) npmrc(keys []string) (text []byte) {
	for _, key := range keys {
		text = fmt.Appendf(text, "%s=%s\n", key, quote(s.values[key]))
	}
	return text
}

// Servers returns each HOST:PORT that the settings name, as a registry, a proxy or a mirror.
func (s *Settings) Servers() (servers []string) {
	values := slices.Collect(maps.Values(s.variables))
	for _, key := range s.carried() {
		values = append(values, s.values[key])
	}
	for _, name := range proxyVariables {
		if proxy := s.variables[name]; !strings.Contains(proxy, "://") && !strings.EqualFold(name, "no_proxy") {
			values = append(values, "http://"+proxy)
		}
	}
	for _, value := range values {
		address, err := url.Parse(value)
		if err != nil || address.Hostname() == "" {
			continue
		}
		port := cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme], socksPort)
		servers = append(servers, net.JoinHostPort(address.Hostname(), port))
	}
	return servers
}

// SplitNpmrc is Npmrc with each secret moved into a variable that the file
// refers to, so that none is on disk. Install scripts would inherit the
// variables, so it suits --ignore-scripts alone.
func (s *Settings) SplitNpmrc() (npmrc []byte, env []string) {
	for _, key := range s.carried() {
		value := quote(s.values[key])
		if len(secretsIn(key, s.values[key])) > 0 {
			name := fmt.Sprint("PIVERIFY_NPM_SECRET_", len(env))
			value, env = "${"+name+"}", append(env, name+"="+s.values[key])
		}
		npmrc = fmt.Appendf(npmrc, "%s=%s\n", key, value)
	}
	return npmrc, env
}

// Env returns the variables that go with Npmrc: proxy, certificates, short
// retries and timeouts, and no requests that an install can do without.
func (s *Settings) Env() []string {
	env := []string{"npm_config_audit=false", "npm_config_fund=false", "npm_config_update_notifier=false"}
	for key := range patience {
		env = append(env, "npm_config_"+strings.ReplaceAll(key, "-", "_")+"="+s.values[key])
	}
	for name, value := range s.variables {
		env = append(env, name+"="+value)
	}
	slices.Sort(env)
	return env
}

// Files returns the existing files and folders that Npmrc and Env refer to.
func (s *Settings) Files() []string {
	var files []string
	for _, key := range s.carried() {
		if slices.Contains(pathKeys, field(key)) {
			files = append(files, s.get(key))
		}
	}
	for _, name := range trustVariables {
		files = append(files, filepath.SplitList(s.variables[name])...)
	}
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(path string) bool { return !fsx.Exists(path) })
}

// RegistryFor returns the address of the registry that serves a package, with a final slash.
func (s *Settings) RegistryFor(name string) string {
	scope, _, _ := strings.Cut(name, "/")
	return strings.TrimRight(cmp.Or(s.get(scope+":registry"), s.get("registry"), defaultRegistry), "/") + "/"
}

// Shown is RegistryFor without a login, for messages.
func (s *Settings) Shown(name string) string { return redact(s.RegistryFor(name)) }

// IsMirrored reports whether a package comes from another registry than npm's own.
func (s *Settings) IsMirrored(name string) bool { return s.RegistryFor(name) != defaultRegistry }

// RegistryKeys returns the settings that name a registry: the default one, and each scope's.
func (s *Settings) RegistryKeys() []string {
	return append(slices.DeleteFunc(s.carried(), func(key string) bool { return !strings.HasSuffix(key, ":registry") }), "registry")
}

// NoProxy returns the hosts that are reached past the proxy, separated by commas.
func (s *Settings) NoProxy() string {
	return cmp.Or(strings.ReplaceAll(s.get("noproxy"), listSeparator, ","), s.variables["no_proxy"], s.variables["NO_PROXY"])
}

func (s *Settings) checkRegistries() error {
	if registry := s.RegistryFor(""); !strings.HasPrefix(registry, "http://") && !strings.HasPrefix(registry, "https://") {
		return fmt.Errorf("npm's registry setting %q is not an http or https address: correct it in .npmrc or npm_config_registry", s.get("registry"))
	}
	return nil
}
