package npm

import "testing"

func TestIsLink(t *testing.T) {
	for want, specs := range map[bool][]string{
		true:  {"https://x.test/a.tgz", "git+ssh://git@x.test/a.git#v1", "git://x.test/a", "github:me/a", "me/a", "me/a.js#semver:^1", "git@x.test:me/a.git"},
		false: {"", "^1.0.0", "latest", "1 || 2", "npm:@me/a@1", "file:vendor/a", "./vendor", "../a", "~/a", "workspace:*"},
	} {
		for _, spec := range specs {
			if IsLink(spec) != want {
				t.Errorf("IsLink(%q) = %t", spec, !want)
			}
		}
	}
}
