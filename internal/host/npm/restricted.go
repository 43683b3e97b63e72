package npm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// ErrHidden says that a registry answered 404 for a restricted package, which it does for anyone who is not logged in.
var ErrHidden = errors.New("the registry shows a restricted package only to those who are logged in")

// PackumentOf is Packument for the package that a package.json describes. Where the package
// may be published and hidden, the error wraps ErrHidden in place of ErrNotFound.
func (s *Settings) PackumentOf(ctx context.Context, manifest []byte) (*Packument, error) {
	name := gjson.GetBytes(manifest, "name").Str
	packument, err := s.Packument(ctx, name)
	if errors.Is(err, ErrNotFound) && s.MayHide(manifest) && s.access(manifest) == "restricted" {
		return nil, fmt.Errorf("%w, and npm has no login for %s: %s", ErrHidden, redact(s.RegistryFor(name)), checkLogin)
	}
	return packument, err
}

// MayHide reports whether a 404 for the package could be for want of a login. Only a scoped package can be restricted.
func (s *Settings) MayHide(manifest []byte) bool {
	name := gjson.GetBytes(manifest, "name").Str
	return strings.HasPrefix(name, "@") && s.access(manifest) != "public" && !s.hasLogin(s.PackumentAddress(name))
}

func (s *Settings) access(manifest []byte) string {
	return cmp.Or(gjson.GetBytes(manifest, "publishConfig.access").Str, s.get("access"))
}

func (s *Settings) hasLogin(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	hasCertificate := func(prefix string) bool { return s.get(prefix+"certfile") != "" }
	return parsed.User != nil || s.authorization(parsed) != "" ||
		s.get("cert") != "" || slices.ContainsFunc(loginPrefixes(parsed), hasCertificate)
}
