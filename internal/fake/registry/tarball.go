package registry

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

func (s *Server) tarball(w http.ResponseWriter, request *http.Request, name, file string) error {
	if r := s.releases[name]; r != nil && file == r.file() {
		http.ServeFile(w, request, r.path)
		return nil
	}
	// A shrinkwrap file names tarballs that no packument from here has listed.
	address := cmp.Or(request.URL.Query().Get("from"), s.options.Upstream.RegistryFor(name)+name+"/-/"+file)
	content, err := s.download(request.Context(), name, address, s.integrityOf(name, address))
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	_, _ = io.Copy(w, content) // A write fails only when npm has gone.
	return nil
}

// download returns a tarball from the user's cache, and first fetches it unless that has one of the integrity, which may be "".
func (s *Server) download(ctx context.Context, name, address, integrity string) (*os.File, error) {
	if integrity == "" && s.options.Offline {
		integrity = s.cache().Last(address)
	}
	if file, err := s.cache().Open(integrity); err == nil {
		return file, nil
	} else if s.options.Offline {
		return nil, errNotCached
	}
	body, err := s.options.Upstream.OpenTarball(ctx, name, address)
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	if integrity, err = s.cache().Add(address, body); err != nil {
		return nil, err
	}
	return s.cache().Open(integrity)
}

// integrityOf returns the SHA-512 that a packument or a release's shrinkwrap file gives for a tarball, or "".
func (s *Server) integrityOf(name, address string) (integrity string) {
	_ = s.lastDocument(name, func(document []byte) error {
		gjson.GetBytes(document, "versions").ForEach(func(_, version gjson.Result) bool {
			if dist := version.Get("dist"); dist.Get("tarball").Str == address {
				integrity = dist.Get("integrity").Str
			}
			return integrity == ""
		})
		return nil
	})
	for _, r := range s.releases {
		integrity = cmp.Or(integrity, r.tarballs[npmRegistry+name+"/-/"+path.Base(address)])
	}
	if !strings.Contains(integrity, "sha512-") {
		return ""
	}
	return integrity
}

var tarballField = regexp.MustCompile(`"tarball"\s*:\s*("https?:[^"]*")`)

// relayTarballs returns a packument whose tarballs come through this server too.
func (s *Server) relayTarballs(name string, document []byte) io.Reader {
	var parts []io.Reader
	usual, copied := s.options.Upstream.RegistryFor(name)+name+"/-/", 0
	for _, match := range tarballField.FindAllSubmatchIndex(document, -1) {
		address := gjson.ParseBytes(document[match[2]:match[3]]).Str
		file := url.PathEscape(path.Base(address))
		if address != usual+file {
			file += "?from=" + url.QueryEscape(address)
		}
		parts = append(parts, bytes.NewReader(document[copied:match[2]]), bytes.NewReader(fmt.Appendf(nil, "%q", s.url+name+"/-/"+file)))
		copied = match[3]
	}
	return io.MultiReader(append(parts, bytes.NewReader(document[copied:]))...)
}
