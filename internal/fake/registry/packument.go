package registry

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"

	"github.com/piverify/piverify/internal/host/npm"
)

// packument answers with the document of the user's registry, as it will be once the tarballs are published.
func (s *Server) packument(w http.ResponseWriter, request *http.Request, name string) error {
	w.Header().Set("Content-Type", "application/json")
	if r := s.releases[name]; r != nil {
		return s.packumentWith(w, request, r)
	}
	err := s.published(request, name, func(document io.Reader) error {
		// A write fails only when npm has gone, which is no fault of the registry.
		_, _ = io.Copy(w, document)
		return nil
	})
	if s.options.Offline && errors.Is(err, fs.ErrNotExist) {
		return errNotCached
	}
	return err
}

// published lends use what the user's registry has on a package: now, or offline at the last time of asking.
func (s *Server) published(request *http.Request, name string, use func(document io.Reader) error) error {
	accept := cmp.Or(request.Header.Get("Accept"), "application/json")
	if !s.options.Offline {
		if err := s.options.Upstream.Revalidate(request.Context(), name, accept); err != nil {
			return err
		}
	}
	s.accepts.Store(name, accept)
	return s.lastDocument(name, func(document []byte) error { return use(s.relayTarballs(name, document)) })
}

// lastDocument lends use the last answer about a package that npm has asked for. That answer may have been to the user's own npm.
func (s *Server) lastDocument(name string, use func(document []byte) error) error {
	accept, asked := s.accepts.Load(name)
	if !asked {
		return fs.ErrNotExist
	}
	err := s.options.Upstream.Saved(name, accept.(string)).Read(use)
	if !s.options.Offline || !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	file, err := s.cache().Open(s.cache().Last(s.options.Upstream.PackumentAddress(name)))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	document, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	return use(document)
}

// packumentWith adds a release as the latest version. Older ones stay, for dependents that ask for them.
func (s *Server) packumentWith(w io.Writer, request *http.Request, r *release) error {
	var earlier struct {
		Tags     map[string]string          `json:"dist-tags"`
		Versions map[string]json.RawMessage `json:"versions"`
	}
	// Only its own dependencies can ask for an older version of the package, so it installs without its registry.
	isPackage := r.path == s.options.Package
	if !isPackage || r.hasDependencies() {
		err := s.published(request, r.name, func(document io.Reader) error { return json.NewDecoder(document).Decode(&earlier) })
		if err != nil && !isPackage && !errors.Is(err, npm.ErrNotFound) && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	tags, versions := map[string]string{}, map[string]any{}
	for tag, version := range earlier.Tags {
		tags[tag] = version
	}
	for version, manifest := range earlier.Versions {
		versions[version] = manifest
	}
	tags["latest"], versions[r.version] = r.version, r.listing(s.url)
	return json.NewEncoder(w).Encode(map[string]any{"name": r.name, "dist-tags": tags, "versions": versions})
}
