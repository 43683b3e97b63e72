package toolschema

import (
	"cmp"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// The addresses use a domain that is reserved never to exist.
var formatted = map[string]string{
	"uri": "https://piverify.invalid/", "url": "https://piverify.invalid/", "email": "test@piverify.invalid", "hostname": "piverify.invalid",
	"date": "2020-01-01", "time": "00:00:00Z", "date-time": "2020-01-01T00:00:00Z", "uuid": "00000000-0000-4000-8000-000000000000",
}

// named gives a likely value by the end of a property's name. The paths are those of the tour's project.
var named = []struct {
	name  *regexp.Regexp
	value string
}{
	{regexp.MustCompile(`(?i)(url|uri|link|endpoint)s?$`), formatted["url"]},
	{regexp.MustCompile(`(?i)(dir|directory|folder|cwd|root)s?$`), "src"},
	{regexp.MustCompile(`(?i)(path|file|filename)s?$`), "README.md"},
	{regexp.MustCompile(`(?i)globs?$`), "**/*.js"},
	{regexp.MustCompile(`(?i)(command|cmd)s?$`), "echo test"},
	{regexp.MustCompile(`(?i)(^ref|branch|commit|revision)$`), "main"},
	{regexp.MustCompile(`(?i)json$`), "{}"},
	{regexp.MustCompile(`(?i)^(new|replace)`), "changed"},
}

// text makes a string for the property with that name, in that item of a list.
func text(name string, s gjson.Result, item int) string {
	value := formatted[s.Get("format").Str]
	for _, guess := range named {
		if value == "" && guess.name.MatchString(name) {
			value = guess.value
		}
	}
	value = cmp.Or(value, "test"+strings.Repeat("s", item))
	if pattern, err := regexp.Compile(s.Get("pattern").Str); err == nil && !pattern.MatchString(value) {
		value = Matching(pattern.String())
	}
	value += strings.Repeat(cmp.Or(value[max(0, len(value)-1):], "x"), max(0, min(int(s.Get("minLength").Int()), maxLength)-len(value)))
	if limit := s.Get("maxLength"); limit.Exists() {
		value = value[:min(len(value), max(0, int(limit.Int())))]
	}
	return value
}

var quotation = regexp.MustCompile("(?:^|[\\s(])(?:\"([^\"\\n]{1,80})\"|'([^'\\n]{1,80})'|`([^`\\n]{1,80})`)")

// quoted returns the values that a string's description quotes, which is where most schemas keep their examples.
func quoted(s gjson.Result) (values []string) {
	if s.Get("[pattern,format,minLength,maxLength].0").Exists() {
		return nil
	}
	for _, match := range quotation.FindAllStringSubmatch(s.Get("description").Str, maxItems) {
		values = append(values, cmp.Or(match[1:]...))
	}
	return values
}

// Matching returns a short text that a pattern matches, or "" if Go cannot read the pattern.
func Matching(pattern string) string {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return ""
	}
	return matching(parsed)
}

func matching(re *syntax.Regexp) string {
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCharClass:
		for _, plain := range "a1A " {
			for bounds := range slices.Chunk(re.Rune, 2) {
				if bounds[0] <= plain && plain <= bounds[1] {
					return string(plain)
				}
			}
		}
		return string(re.Rune[:min(1, len(re.Rune))])
	case syntax.OpRepeat:
		return strings.Repeat(matching(re.Sub[0]), re.Min)
	case syntax.OpCapture, syntax.OpPlus, syntax.OpAlternate:
		return matching(re.Sub[0])
	case syntax.OpConcat:
		var joined strings.Builder
		for _, part := range re.Sub {
			joined.WriteString(matching(part))
		}
		return joined.String()
	}
	return ""
}
