package testkit

import (
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A Fault is a way for a registry to misbehave.
type Fault string

// The faults.
const (
	Healthy      Fault = ""
	Down         Fault = "down"    // drops each connection
	Slow         Fault = "slow"    // never answers
	Unauthorized Fault = "401"     // refuses every login
	Broken       Fault = "500"     // fails every request
	Stalled      Fault = "stalled" // lists packages, and holds each tarball back until the fault is changed
	Corrupt      Fault = "corrupt" // lists packages, and sends the wrong bytes for their tarballs
)

// A Server is an npm registry on loopback. It has only what was published to it.
type Server struct {
	// URL is the registry's address, with a final slash.
	URL string

	server *httptest.Server
	stalls chan struct{}

	mu         sync.Mutex
	packuments map[string]*packument
	tarballs   map[string][]byte
	token      string
	fault      Fault
	changed    chan struct{} // closed when the fault changes
	requests   []string
	uploads    []Upload
}

type packument struct {
	Name     string                    `json:"name"`
	DistTags map[string]string         `json:"dist-tags"`
	Versions map[string]map[string]any `json:"versions"`
}

// Registry starts an empty registry that ends with the test.
func Registry(t testing.TB) *Server {
	t.Helper()
	s := NewServer()
	t.Cleanup(s.Close)
	return s
}

// NewServer is Registry for a caller that has no testing.TB, such as a testscript command.
func NewServer() *Server {
	s := &Server{
		packuments: map[string]*packument{}, tarballs: map[string][]byte{},
		stalls: make(chan struct{}, 1), changed: make(chan struct{}),
	}
	s.server = httptest.NewServer(s)
	s.URL = s.server.URL + "/"
	return s
}

// Close stops the registry, after which its address refuses connections.
func (s *Server) Close() {
	s.Fail(Down)
	s.server.Close()
}

// Publish adds the package in dir, with all its files, as its latest version.
func (s *Server) Publish(dir string) error {
	files, err := readFiles(dir)
	if err != nil {
		return err
	}
	return s.PublishFiles(files)
}

// PublishFiles is Publish for a map from file names to their content.
func (s *Server) PublishFiles(files map[string]string) error {
	var manifest map[string]any
	if err := json.Unmarshal([]byte(files["package.json"]), &manifest); err != nil {
		return fmt.Errorf("package.json: %w", err)
	}
	tarball, err := Archive("package", files)
	if err != nil {
		return err
	}
	s.add(manifest, tarball, "latest")
	return nil
}

func (s *Server) add(manifest map[string]any, tarball []byte, tag string) {
	name, version := fmt.Sprint(manifest["name"]), fmt.Sprint(manifest["version"])
	file := fmt.Sprintf("%s/-/%s-%s.tgz", name, path.Base(name), version)
	sum := sha512.Sum512(tarball)
	manifest["dist"] = map[string]string{"tarball": s.URL + file, "integrity": "sha512-" + base64.StdEncoding.EncodeToString(sum[:])}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.packuments[name] == nil {
		s.packuments[name] = &packument{Name: name, DistTags: map[string]string{}, Versions: map[string]map[string]any{}}
	}
	s.packuments[name].Versions[version] = manifest
	s.packuments[name].DistTags[tag] = version
	s.tarballs[file] = tarball
}

// Tag points a dist-tag of a published package at a version.
func (s *Server) Tag(name, tag, version string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.packuments[name].DistTags[tag] = version
}

// RequireToken makes the registry refuse requests without this bearer token,
// and returns the line of .npmrc that supplies it.
func (s *Server) RequireToken(token string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.token = token
	return strings.TrimPrefix(s.URL, "http:") + ":_authToken=" + token
}

// Fail sets how the registry misbehaves from now on, for requests that are held back too.
func (s *Server) Fail(fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = fault
	close(s.changed)
	s.changed = make(chan struct{})
}

// Stalls receives once a request is being held back.
func (s *Server) Stalls() <-chan struct{} { return s.stalls }

// Requests returns the paths asked for so far, such as "@scope/name" and "name/-/name-1.0.0.tgz".
func (s *Server) Requests() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// ServeHTTP answers as a registry does, so that a test can also put one behind TLS or a proxy.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimPrefix(r.URL.Path, "/")
	fault := s.admit(r, name)

	s.mu.Lock()
	tarball, token := s.tarballs[name], s.token
	document, _ := json.Marshal(s.packuments[name]) // it came from JSON
	s.mu.Unlock()

	switch {
	case fault == Down:
		panic(http.ErrAbortHandler) // how net/http is told to drop a connection
	case fault == Broken:
		http.Error(w, `{"error":"broken"}`, http.StatusInternalServerError)
	case r.Method == http.MethodPost && strings.HasPrefix(name, exchangePath):
		exchange(w, r, token)
	case fault == Unauthorized || token != "" && r.Header.Get("Authorization") != "Bearer "+token:
		http.Error(w, `{"error":"login refused"}`, http.StatusUnauthorized)
	case r.Method == http.MethodPut:
		s.receive(w, r)
	case tarball != nil && fault == Corrupt:
		_, _ = w.Write(append(slices.Clone(tarball), 0))
	case tarball != nil:
		_, _ = w.Write(tarball)
	case string(document) != "null":
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(document)
	default:
		http.Error(w, `{"error":"not found"}`, http.StatusNotFound)
	}
}

// admit notes a request, holds it back for as long as the fault says, and returns the fault then.
func (s *Server) admit(r *http.Request, name string) Fault {
	s.mu.Lock()
	s.requests = append(s.requests, name)
	s.mu.Unlock()
	for {
		s.mu.Lock()
		fault, changed := s.fault, s.changed
		s.mu.Unlock()
		if held := fault == Slow || fault == Stalled && path.Ext(name) == ".tgz"; !held {
			return fault
		}
		select {
		case s.stalls <- struct{}{}:
		default:
		}
		select {
		case <-changed:
		case <-r.Context().Done():
			return Down
		}
	}
}
