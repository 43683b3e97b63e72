package sibling

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/pack"
)

var tarballField = regexp.MustCompile(`"tarball"\s*:\s*("https?:[^"]*")`)

// packument answers with the user's registry's document, as it will be once the sibling is published.
func (r *Registry) packument(w http.ResponseWriter, request *http.Request, name string) error {
	sibling := r.siblings[name]
	document, err := r.upstreamPackument(request, name)
	if sibling != nil && errors.Is(err, npm.ErrNotFound) {
		document, err = []byte("{}"), nil
	}
	if err != nil {
		return err
	}
	// npm lends a registry's login to tarballs elsewhere on its host only while
	// it is that registry's client, so the tarballs come through here too.
	document = tarballField.ReplaceAllFunc(document, func(field []byte) []byte {
		address := gjson.ParseBytes(tarballField.FindSubmatch(field)[1]).Str
		return fmt.Appendf(nil, `"tarball":%q`, r.relayed(name, address))
	})
	if sibling != nil {
		if document, err = withRelease(document, sibling, r.url+name+"/-/"+packedFile); err != nil {
			return fmt.Errorf("the registry's answer about %s is malformed: %w", name, err)
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(document)
	return nil
}

func (r *Registry) upstreamPackument(request *http.Request, name string) ([]byte, error) {
	if r.offline {
		return nil, npm.ErrNotFound
	}
	body, err := r.upstream.Open(request.Context(), r.upstream.RegistryFor(name)+url.PathEscape(name))
	if err != nil {
		return nil, err
	}
	defer func() { _ = body.Close() }()
	document, err := io.ReadAll(io.LimitReader(body, maxPackument))
	if err == nil && !gjson.ValidBytes(document) {
		err = fmt.Errorf("the registry's answer about %s is not JSON: check npm's registry and proxy settings", name)
	}
	return document, err
}

// withRelease adds the tarball as the latest version. Older ones stay, for dependents that ask for them.
func withRelease(document []byte, tarball *pack.Tarball, address string) ([]byte, error) {
	packument := struct {
		Name     string            `json:"name"`
		Tags     map[string]string `json:"dist-tags"`
		Versions map[string]any    `json:"versions"`
	}{Tags: map[string]string{}, Versions: map[string]any{}}
	var manifest map[string]any
	if err := errors.Join(json.Unmarshal(document, &packument), json.Unmarshal(tarball.Manifest.Raw, &manifest)); err != nil {
		return nil, err
	}
	if packument.Tags == nil || packument.Versions == nil {
		return withRelease([]byte("{}"), tarball, address) // every version was unpublished
	}
	version := npm.Published(tarball.Manifest.Version)
	manifest["version"] = version
	manifest["dist"] = map[string]string{"tarball": address, "integrity": tarball.Integrity}
	packument.Name, packument.Tags["latest"], packument.Versions[version] = tarball.Manifest.Name, version, manifest
	return json.Marshal(packument)
}
