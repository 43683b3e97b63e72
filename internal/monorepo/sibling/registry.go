package sibling

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/pack"
)

const (
	// maxPackument is far above any real package's.
	maxPackument = 128 << 20
	// packedFile stands, in a tarball's address, for the sibling's own.
	packedFile = "packed.tgz"
)

// A Registry serves unpublished siblings on loopback for the length of an
// install. It fetches everything else itself, with the user's login, because
// npm sends none after a redirect to another host. As it holds that login, it
// answers only to a token of its own.
type Registry struct {
	upstream *npm.Settings
	offline  bool
	siblings map[string]*pack.Tarball
	url      string
	token    string
	server   *http.Server
	fault    atomic.Pointer[error]
}

// Serve starts a registry that adds the siblings to the user's. The caller closes it.
func Serve(ctx context.Context, upstream *npm.Settings, siblings []Sibling, offline bool) (*Registry, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot serve the package's siblings on loopback: %w", err)
	}
	r := &Registry{
		upstream: upstream, offline: offline, siblings: map[string]*pack.Tarball{},
		url: "http://" + listener.Addr().String() + "/", token: rand.Text(),
	}
	for _, s := range siblings {
		r.siblings[s.Tarball.Manifest.Name] = s.Tarball
	}
	r.server = &http.Server{Handler: http.HandlerFunc(r.handle), ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = r.server.Serve(listener) }()
	return r, nil
}

// Npmrc returns the user's npm settings, changed to lead an install here. Only
// the siblings' scopes are diverted, so that the rest keeps npm's own cache.
// That install must not be in npm's offline mode, which refuses loopback too.
func (r *Registry) Npmrc() []byte {
	user := r.upstream.Npmrc()
	lines := []string{strings.TrimPrefix(r.url, "http:") + ":_authToken=" + r.token}
	for name := range r.siblings {
		key := "registry"
		if scope, _, scoped := strings.Cut(name, "/"); scoped {
			key = scope + ":registry"
		}
		lines = append(lines, key+"="+r.url)
	}
	switch {
	case r.offline:
		// npm takes what it has cached, and asks for the rest through us as its proxy.
		// No host is exempt, since the user's registry may be on loopback too.
		lines = append(lines, "prefer-offline=true", "proxy="+r.url, "https-proxy="+r.url, "noproxy=none.invalid")
	case noproxyLine.Match(user):
		lines = append(lines, "noproxy[]=127.0.0.1")
	default: // the setting replaces the variable
		lines = append(lines, "noproxy="+strings.TrimRight("127.0.0.1,"+cmp.Or(os.Getenv("no_proxy"), os.Getenv("NO_PROXY")), ","))
	}
	return fmt.Appendln(user, strings.Join(lines, "\n"))
}

var noproxyLine = regexp.MustCompile(`(?m)^noproxy=`)

// Err returns the first fault of the user's registry, which explains a failed install better than npm can.
func (r *Registry) Err() error {
	if fault := r.fault.Load(); fault != nil {
		return *fault
	}
	return nil
}

// Close stops the registry.
func (r *Registry) Close() { _ = r.server.Close() }

func (r *Registry) handle(w http.ResponseWriter, request *http.Request) {
	w.Header().Set("Cache-Control", "no-store") // the address lasts for one install
	var err error
	name, file, isTarball := strings.Cut(strings.TrimPrefix(request.URL.Path, "/"), "/-/")
	switch {
	case r.offline && "http://"+request.Host+"/" != r.url:
		err = errors.New("a dependency is not in npm's cache: run once without --offline")
	case subtle.ConstantTimeCompare([]byte(request.Header.Get("Authorization")), []byte("Bearer "+r.token)) != 1:
		w.WriteHeader(http.StatusUnauthorized)
	case request.Method != http.MethodGet:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case isTarball:
		err = r.tarball(w, request, name, file)
	case r.offline && r.siblings[name] == nil:
		err = fmt.Errorf("%s is not in npm's cache: run once without --offline", name)
	default:
		err = r.packument(w, request, name)
	}
	r.answer(w, request, err)
}

func (r *Registry) answer(w http.ResponseWriter, request *http.Request, err error) {
	switch {
	case err == nil || request.Context().Err() != nil:
	case errors.Is(err, npm.ErrNotFound):
		http.Error(w, `{"error": "Not found"}`, http.StatusNotFound)
	default:
		r.fault.CompareAndSwap(nil, &err)
		// npm does not retry a 4xx, and the fetch behind it has been retried already.
		w.WriteHeader(http.StatusForbidden)
	}
}

func (r *Registry) tarball(w http.ResponseWriter, request *http.Request, name, file string) error {
	if sibling := r.siblings[name]; sibling != nil && file == packedFile {
		http.ServeFile(w, request, sibling.Path)
		return nil
	}
	// A dependency's shrinkwrap file names tarballs that no packument of ours has listed.
	address := r.upstream.RegistryFor(name) + name + "/-/" + file
	if encoded, listed := strings.CutPrefix(file, "from/"); listed {
		decoded, err := base64.RawURLEncoding.DecodeString(strings.TrimSuffix(encoded, ".tgz"))
		if err != nil {
			return npm.ErrNotFound
		}
		address = string(decoded)
	}
	if r.offline {
		return fmt.Errorf("%s is not in npm's cache: run once without --offline", name)
	}
	body, err := r.upstream.OpenTarball(request.Context(), name, address)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	_, err = io.Copy(w, body)
	return err
}

// relayed returns the address here of a tarball that the user's registry lists.
func (r *Registry) relayed(name, address string) string {
	return r.url + name + "/-/from/" + base64.RawURLEncoding.EncodeToString([]byte(address)) + ".tgz"
}
