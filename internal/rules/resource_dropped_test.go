package rules

import (
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/evidence"
)

func TestWhyBadMarkdown(t *testing.T) {
	for _, c := range []struct {
		text     string
		encoding evidence.Encoding
		cause    string
		line     int
	}{
		{"---\nname: a\ndescription: b\n---\n", evidence.UTF16, "UTF-16", 1},
		{"---\nname: a\ndescription: b\n\n# Title\n", "", "never closed", 1},
		{"---\r\nname: a\r\ndescription: b\r\n\r\nDo this first.\r\n\r\n---\r\nThen that.\r\n", "", "never closed", 1},
		{"---\nname: a\ndescription:\u00a0b\n---\n", "", "no-break space", 3},
		{"---\ndescription: >\n\u00a0\u00a0b\n---\n", "", "no-break space", 3},
		{"---\nname: a\u00a0b\n\nlicense: MIT or other\n---\n", "", "no description", 1},
		{"# Title\n", "", "does not start", 1},
	} {
		if cause, _, line := whyBadMarkdown(evidence.Skills, c.text, c.encoding); !strings.Contains(cause, c.cause) || line != c.line {
			t.Errorf("%q: got %q at line %d, want %q at line %d", c.text, cause, line, c.cause, c.line)
		}
	}
}
