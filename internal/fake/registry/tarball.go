package registry

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"regexp"

	"github.com/tidwall/gjson"
)

func (s *Server) tarball(w http.ResponseWriter, request *http.Request, name, file string) error {
	if r := s.releases[name]; r != nil && file == r.file() {
		http.ServeFile(w, request, r.path)
		return nil
	}
	// A shrinkwrap file names tarballs that no packument from here has listed.
	address := cmp.Or(request.URL.Query().Get("from"), s.options.Upstream.RegistryFor(name)+name+"/-/"+file)
	if s.options.Offline {
		http.Redirect(w, request, address, http.StatusTemporaryRedirect) // to npm's own cache
		return nil
	}
	body, err := s.options.Upstream.OpenTarball(request.Context(), name, address)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	w.Header().Del("Cache-Control") // npm finds it again by its digest, under any address
	_, err = io.Copy(w, body)
	return err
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
