// Package registry is an npm registry on loopback that shows the user's
// registries as they will be once some tarballs have been published.
//
// It fetches everything else itself and keeps it in the user's cache, so that an
// install, and with it the package's scripts, needs neither the user's login nor
// that cache. It answers only to a token of its own.
package registry

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/piverify/piverify/internal/host/npm"
)

var errNotCached = errors.New("a dependency is not in npm's cache: run once without --offline")

// Options say what a Server serves.
type Options struct {
	Upstream *npm.Settings
	// Package is the tarball to install, or "". Siblings are the unpublished tarballs that it needs.
	Package  string
	Siblings []string
	// Offline answers from what earlier installs have left in npm's cache.
	Offline bool
}

// A Server lasts for one install.
type Server struct {
	options  Options
	releases map[string]*release
	url      string
	token    string
	server   *http.Server

	// accepts has the form in which each package's document was last asked for.
	accepts sync.Map

	mu     sync.Mutex
	faults []error
}

// Serve starts a Server. The caller closes it.
func Serve(ctx context.Context, options Options) (*Server, error) {
	s := &Server{options: options, releases: map[string]*release{}, token: rand.Text()}
	for _, path := range append(slices.Clone(options.Siblings), options.Package) {
		if path == "" {
			continue
		}
		r, err := readRelease(path)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s: %w", path, err)
		}
		s.releases[r.name] = r
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot serve the package on loopback: %w", err)
	}
	s.url = "http://" + listener.Addr().String() + "/"
	s.server = &http.Server{Handler: http.HandlerFunc(s.handle), ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = s.server.Serve(listener) }()
	return s, nil
}

// Npmrc returns the user's npm settings, changed to lead an install here and with no login of the user's.
// That install must have an empty cache of its own, and not be in npm's offline mode, which refuses loopback too.
func (s *Server) Npmrc() []byte {
	upstream := s.options.Upstream
	// The cache has only what Prefetch put there.
	lines := []string{strings.TrimPrefix(s.url, "http:") + ":_authToken=" + s.token, "prefer-offline=true"}
	for _, key := range upstream.RegistryKeys() {
		lines = append(lines, key+"="+s.url)
	}
	if s.options.Offline {
		// As npm's proxy, this server refuses every other host. None is exempt, since the user's registry may be on loopback too.
		lines = append(lines, "proxy="+s.url, "https-proxy="+s.url, "noproxy=none.invalid")
	} else {
		lines = append(lines, "noproxy="+strings.TrimRight("127.0.0.1,"+upstream.NoProxy(), ","))
	}
	return fmt.Appendln(upstream.NpmrcWithoutRegistries(), strings.Join(lines, "\n"))
}

// Env returns the variables that go with Npmrc. The server applies the user's timeout itself, so npm must outwait it.
func (s *Server) Env() []string { return []string{"npm_config_fetch_timeout=300000"} }

// Err returns the first fault of the user's registry, which explains a failed install better than npm can.
// An install that succeeded has at most gone without optional dependencies. That is a fault
// only if the next try might get them.
func (s *Server) Err(installed bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, fault := range s.faults {
		if !installed || !errors.Is(fault, npm.ErrRefused) && !errors.Is(fault, errNotCached) {
			return fault
		}
	}
	return nil
}

// AsUpstream rewrites this server's addresses in npm's output as those that users would see.
func (s *Server) AsUpstream(output string) string {
	return regexp.MustCompile(regexp.QuoteMeta(s.url)+`(?:@[^/%\s]+)?`).ReplaceAllStringFunc(output, func(address string) string {
		scope := strings.TrimPrefix(address, s.url)
		return s.options.Upstream.Shown(scope) + scope
	})
}

func (s *Server) cache() npm.Cache { return npm.Cache(s.options.Upstream.CacheDir) }

// Close stops the server.
func (s *Server) Close() { _ = s.server.Close() }

func (s *Server) handle(w http.ResponseWriter, request *http.Request) {
	w.Header().Set("Cache-Control", "no-store") // the address lasts for one install
	var err error
	name, file, isTarball := strings.Cut(strings.TrimPrefix(request.URL.Path, "/"), "/-/")
	switch {
	case s.options.Offline && "http://"+request.Host+"/" != s.url:
		err = errNotCached
	case subtle.ConstantTimeCompare([]byte(request.Header.Get("Authorization")), []byte("Bearer "+s.token)) != 1:
		w.WriteHeader(http.StatusUnauthorized)
	case request.Method != http.MethodGet:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case isTarball:
		err = s.tarball(w, request, name, file)
	default:
		err = s.packument(w, request, name)
	}
	switch {
	case err == nil || request.Context().Err() != nil:
	case errors.Is(err, npm.ErrNotFound):
		http.Error(w, `{"error": "Not found"}`, http.StatusNotFound)
	default:
		s.mu.Lock()
		s.faults = append(s.faults, err)
		s.mu.Unlock()
		// npm does not retry a 4xx, and the fetch behind it has been retried already.
		w.WriteHeader(http.StatusForbidden)
	}
}
