package npm

import (
	"maps"

	"github.com/tidwall/gjson"
)

// ForPublishing returns the settings with the registries of a package.json's
// publishConfig laid over them, as `npm publish` does. Logins stay bound to their own hosts.
func (s *Settings) ForPublishing(manifest []byte) *Settings {
	publishing := *s
	publishing.values = maps.Clone(s.values)
	for key, value := range texts(gjson.GetBytes(manifest, "publishConfig")) {
		if field(key) == "registry" {
			publishing.values[key] = value
		}
	}
	return &publishing
}
