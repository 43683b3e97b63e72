package sandbox

import (
	"path/filepath"
	"regexp"
	"strings"
)

// Localizer returns a function that rewrites this slot's paths in text as an
// author knows them. The folder of the package called name becomes dir, so that
// one fault reads the same on every Pi version.
func (s *Slot) Localizer(name, dir string) func(text string) string {
	const slash = `[/\\]`
	// Where it is no separator, a backslash behind a path begins an escape such as \n.
	separator := `[/` + regexp.QuoteMeta(string(filepath.Separator)) + `]`
	pattern := func(path string) string {
		return regexp.MustCompile(`\\\\|/`).ReplaceAllLiteralString(regexp.QuoteMeta(path), slash)
	}
	run := `(?:file://)?` + pattern(s.run()) + slash
	place := run + `(?:h\d+` + slash + `)?(?:h\d+|i-\w+)` + slash
	modules := place + pattern("home/") + `(?:` + pattern(hoistedDir) + `|` + pattern(prefixDir+"/"+globalModules) + `)`
	own := `(?:` + modules + slash + pattern(name) + `|` + place + pattern("home/"+agentDir+"/git/"+gitHost+"/author/package") + `)`
	literal, prefix := strings.ReplaceAll(dir, "$", "$$"), ""
	if dir != "." {
		prefix = literal + "/"
	}
	rewrites := []struct {
		from *regexp.Regexp
		to   string
	}{
		{regexp.MustCompile(own + separator), prefix},
		{regexp.MustCompile(own + `([^\w.-]|$)`), literal + "${1}"},
		{regexp.MustCompile(modules), "node_modules"},
		{regexp.MustCompile(place + `home\b`), "~"},
		{regexp.MustCompile(place + `project\b`), "$${project}"},
		{regexp.MustCompile(place + `tmp\b`), "$$TMPDIR"},
		{regexp.MustCompile(run + `scratch` + slash + `\d+` + slash), ""},
		{regexp.MustCompile(run + `(?:h\d+` + slash + `)?`), "<sandbox>/"},
	}
	return func(text string) string {
		if s.shortRun != "" {
			text = strings.ReplaceAll(text, s.shortRun, s.run())
		}
		if !strings.Contains(text, s.dir) {
			return text
		}
		for _, rewrite := range rewrites {
			text = rewrite.from.ReplaceAllString(text, rewrite.to)
		}
		return text
	}
}
