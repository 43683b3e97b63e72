package cordis_test

import (
	"testing"

	"github.com/piverify/piverify/internal/host/cordis"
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
		if got := cordis.IsPlugin([]byte("{"+c.fields+"}"), []string{c.file}); got != c.want {
			t.Errorf("{%s} with %s: IsPlugin() = %t", c.fields, c.file, got)
		}
	}
}
