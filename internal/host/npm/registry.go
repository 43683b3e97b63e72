package npm

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1" //nolint:gosec // the only digest that old releases have
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// Limits on what a registry may send, far above any real package.
const (
	maxPackument = 128 << 20
	maxTarball   = 1 << 30
)

// A Packument is what a registry knows of a package.
type Packument struct {
	Name     string
	DistTags map[string]string
	Versions map[string]Version
}

// A Version is one published version of a package.
type Version struct {
	Version   string
	Node      string // the range in engines.node
	Tarball   string // the address
	Integrity string // such as sha512-…; old releases have only Shasum
	Shasum    string
	// Dependencies maps names to ranges.
	Dependencies map[string]string
}

// Packument asks the package's registry about it. The error wraps ErrNotFound
// when nothing is published under that name.
func (s *Settings) Packument(ctx context.Context, name string) (*Packument, error) {
	address := s.PackumentAddress(name)
	body, err := s.open(ctx, address, http.Header{"Accept": {"application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*"}})
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data, err := io.ReadAll(io.LimitReader(body, maxPackument))
	if err != nil {
		return nil, err
	}
	if err := checkPackument(address, data); err != nil {
		return nil, err
	}
	packument := parsePackument(name, gjson.ParseBytes(data))
	if len(packument.Versions) == 0 {
		return nil, fmt.Errorf("%s has no versions: %w", redact(address), ErrNotFound)
	}
	return packument, nil
}

// PackumentAddress returns where the package's registry describes it.
func (s *Settings) PackumentAddress(name string) string {
	return s.RegistryFor(name) + url.PathEscape(name)
}

// checkPackument refuses what a broken mirror or a captive portal sends with a status of 200.
func checkPackument(address string, data []byte) error {
	switch {
	case len(bytes.Trim(data, "{} \t\r\n")) == 0:
		return emptyAnswer(address)
	case !gjson.ValidBytes(data) || !gjson.GetBytes(data, "name").Exists() && !gjson.GetBytes(data, "versions").Exists() && !gjson.GetBytes(data, "error").Exists():
		return fmt.Errorf("%s did not answer as an npm registry does: %s", redact(address), checkNetwork)
	}
	return nil
}

func emptyAnswer(address string) error {
	return fmt.Errorf("%s sent an empty answer: %s", redact(address), checkNetwork)
}

// parsePackument is lenient, because old manifests have fields of every shape.
func parsePackument(name string, document gjson.Result) *Packument {
	p := &Packument{Name: name, DistTags: texts(document.Get("dist-tags")), Versions: map[string]Version{}}
	for version, manifest := range document.Get("versions").Map() {
		dist := manifest.Get("dist")
		p.Versions[version] = Version{
			Version:      version,
			Node:         manifest.Get("engines.node").String(),
			Tarball:      dist.Get("tarball").String(),
			Integrity:    dist.Get("integrity").String(),
			Shasum:       dist.Get("shasum").String(),
			Dependencies: texts(manifest.Get("dependencies")),
		}
	}
	return p
}

func texts(object gjson.Result) map[string]string {
	values := map[string]string{}
	for key, value := range object.Map() {
		values[key] = value.String()
	}
	return values
}

// Published returns a version as npm publishes it.
func Published(version string) string {
	version, _, _ = strings.Cut(strings.Trim(version, " =v"), "+")
	return version
}

// Pick returns the version that npm would install for a dist-tag, a version
// or a range: latest if that fits, else the newest that does. "" means latest.
func (p *Packument) Pick(spec string) (Version, bool) {
	if tagged, ok := p.Versions[p.DistTags[spec]]; ok {
		return tagged, true
	}
	wanted, err := ParseRange(spec)
	if err != nil {
		return Version{}, false
	}
	if latest, ok := p.Versions[p.DistTags["latest"]]; ok && (spec == "" || spec == "*" || wanted.Contains(latest.Version)) {
		return latest, true
	}
	var best *semver.Version
	for version := range p.Versions {
		if v, err := semver.NewVersion(version); err == nil && wanted.Contains(version) && (best == nil || v.GreaterThan(best)) {
			best = v
		}
	}
	if best == nil {
		return Version{}, false
	}
	return p.Versions[best.Original()], true
}

// Download saves a published tarball as the file dst, which appears only if it
// matches the registry's digest. The version is anything that Pick takes; the
// error wraps ErrNotFound when none fits.
func (s *Settings) Download(ctx context.Context, name, version, dst string) error {
	packument, err := s.Packument(ctx, name)
	if err != nil {
		return err
	}
	published, ok := packument.Pick(version)
	if !ok {
		return fmt.Errorf("%s@%s: %w", name, version, ErrNotFound)
	}
	body, err := s.OpenTarball(ctx, name, published.Tarball)
	if err != nil {
		return err
	}
	defer body.Close()
	return fsx.WriteWith(dst, 0o644, func(w io.Writer) error { return published.copyChecked(w, body) })
}

// OpenTarball starts the download of a tarball that a packument lists. It
// follows npm in two ways: a mirror serves the tarballs that it
// lists under the public registry's address, and a registry's login holds for
// its whole host.
func (s *Settings) OpenTarball(ctx context.Context, name, address string) (io.ReadCloser, error) {
	registry := s.RegistryFor(name)
	if path, public := strings.CutPrefix(address, defaultRegistry); public && s.get("replace-registry-host") != "never" {
		address = registry + path
	}
	header := http.Header{}
	from, fromErr := url.Parse(registry)
	to, toErr := url.Parse(address)
	if fromErr == nil && toErr == nil && from.Host == to.Host && s.authorization(from) != "" {
		header.Set("Authorization", s.authorization(from))
	}
	body, err := s.open(ctx, address, header)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewReader(body)
	if _, err = buffered.Peek(1); errors.Is(err, io.EOF) {
		err = emptyAnswer(address)
	}
	if err != nil {
		return nil, errors.Join(err, body.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{buffered, body}, nil
}

func (v Version) copyChecked(w io.Writer, r io.Reader) error {
	strong, weak := sha512.New(), sha1.New() //nolint:gosec // see the import
	size, err := io.Copy(io.MultiWriter(w, strong, weak), io.LimitReader(r, maxTarball+1))
	if err != nil {
		return err
	}
	if size > maxTarball {
		return fmt.Errorf("%s is larger than the limit of %d MiB", redact(v.Tarball), maxTarball>>20)
	}
	intact := v.Shasum == "" || strings.EqualFold(v.Shasum, hex.EncodeToString(weak.Sum(nil)))
	if strings.Contains(v.Integrity, "sha512-") {
		intact = slices.Contains(strings.Fields(v.Integrity), "sha512-"+base64.StdEncoding.EncodeToString(strong.Sum(nil)))
	}
	if !intact {
		return fmt.Errorf("%s does not match the registry's integrity digest: %s", redact(v.Tarball), checkNetwork)
	}
	return nil
}
