package host_test

import (
	"testing"

	"github.com/piverify/piverify/internal/host"
)

func TestWhatIsAPlugin(t *testing.T) {
	const peer, keyword = `"peerDependencies": {"@deepseek-ai/cordis": "*"}`, `"keywords": ["pi-harness-plugin"]`
	for _, c := range []struct {
		fields, file string
		want         bool
	}{
		{peer, "index.js", true},
		{peer, "skills/a/SKILL.md", false},
		{peer + "," + keyword, "skills/a/SKILL.md", true},
		{peer + "," + keyword + `, "pi": {}`, "index.js", false},
		{keyword, "index.js", false},
	} {
		if got := host.OfPackage([]byte("{"+c.fields+"}"), []string{c.file}) == host.Cordis; got != c.want {
			t.Errorf("{%s} with %s: is a plugin: %t", c.fields, c.file, got)
		}
	}
}
