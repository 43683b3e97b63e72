package record

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/source/secrets"
	"github.com/piverify/piverify/internal/sys/mask"
)

// hidden is what a secret is replaced with.
const hidden = "***"

var (
	// id matches a long number, or a word of hex digits or of both letters and digits.
	id = regexp.MustCompile(`\b(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4,}|[0-9a-f]{8,}|[\w-]*(?:[A-Za-z][\w-]*\d|\d[\w-]*[A-Za-z])[\w-]*)\b`)
	// varying matches what may differ in another run: a secret, a path, an address, a date, a time, a measure or an id.
	varying = regexp.MustCompile(strings.Join([]string{
		regexp.QuoteMeta(hidden), `\$\{`, `\b\w+://\S+`, `(?:\B~?|\b[A-Za-z]:)[/\\][^\s/\\]+[/\\]\S*`,
		`(?:\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?(?:\d+ )?\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]* \d+`, `\b(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b`,
		`\d+(?:[-/:.,T]\d+)+\w*(?: ?[AP]M)?(?: (?:GMT|UTC)\S*(?: \([^)]*\))?)?`, `\d+ ?(?:ms|s|sec|seconds?|m|min|minutes?|h|hours?|tokens)\b`, id.String(),
	}, "|"))
	word          = regexp.MustCompile(`[\pL\pN]{2}|^\d$`)
	asksForSecret = regexp.MustCompile(`(?i)\b(api.?key|token|password|passphrase|secret|credential)`)
)

// A cleaner takes out of a session's texts what belongs to that one run.
type cleaner struct {
	Session
	secrets mask.Set
	// made are the calls so far, whose results may have given an id. saved has the variable of each that was used.
	made  []*call
	saved map[string]string
}

func newCleaner(session Session, parts []*part) *cleaner {
	c := &cleaner{Session: session, saved: map[string]string{}}
	for _, s := range parts {
		for _, d := range s.dialogs {
			if d.Method == "input" && asksForSecret.MatchString(d.Title) {
				c.secrets.Add(gjson.ParseBytes(d.answer).Str)
			}
		}
	}
	return c
}

func (c *cleaner) hide(text string) string {
	found, _ := new(secrets.Scanner).Scan("", strings.NewReader(text))
	c.secrets.Add(found.Values...)
	return c.secrets.Text(c.Mask(text))
}

// input returns a text that is played, with variables for the sandbox's folders and for ids from earlier results.
func (c *cleaner) input(text string) string {
	text = scenario.Literal(c.hide(text))
	// The longest comes first, since the package is inside HOME.
	for _, folder := range slices.SortedFunc(maps.Keys(c.Folders), func(a, b string) int { return len(b) - len(a) }) {
		text = strings.ReplaceAll(text, folder, "${"+c.Folders[folder]+"}")
	}
	return id.ReplaceAllStringFunc(text, c.variableFor)
}

// variableFor returns a reference in place of an id that a tool made up, and has that call save it.
func (c *cleaner) variableFor(value string) string {
	for _, earlier := range c.made {
		if c.saved[value] != "" || strings.Contains(string(earlier.Arguments), value) {
			break
		}
		if save := saveOf(value, earlier); save.Path != "" {
			save.Name = fmt.Sprint("id", len(c.saved)+1)
			c.saved[value], earlier.saves = "${"+save.Name+"}", append(earlier.saves, save)
		}
	}
	return cmp.Or(c.saved[value], value)
}

// saveOf returns how to save a value from a call's result, or the zero value.
func saveOf(value string, from *call) scenario.Save {
	const shortestID = 4 // Shorter words, such as v2, are seldom made up.
	if from.result == nil || len(value) < shortestID || slices.Contains(ownTools, from.Name) {
		return scenario.Save{}
	}
	if path := pathTo(value, "details", gjson.ParseBytes(from.result.Details)); path != "" {
		return scenario.Save{Path: path}
	}
	before, _, _ := strings.Cut(from.result.Text, value)
	parts := varying.Split(before[strings.LastIndex(before, "\n")+1:], -1)
	pattern := regexp.MustCompile(regexp.QuoteMeta(parts[len(parts)-1]) + `([\w-]+)`)
	if match := pattern.FindStringSubmatch(from.result.Text); match == nil || match[1] != value {
		return scenario.Save{}
	}
	return scenario.Save{Path: "text", Pattern: pattern.String()}
}

func pathTo(value, path string, in gjson.Result) (found string) {
	if !in.IsObject() && !in.IsArray() {
		if in.String() == value {
			return path
		}
		return ""
	}
	in.ForEach(func(key, child gjson.Result) bool {
		found = pathTo(value, path+"."+key.String(), child)
		return found == ""
	})
	return found
}

// maxExpected bounds the length of an expected text, in characters.
const maxExpected = 70

// expected returns the longest part that every run should have, of the first line of a text that has one. It may be "".
func (c *cleaner) expected(text string) string {
	text = c.hide(ansi.Strip(text))
	for folder := range c.Folders {
		text = regexp.MustCompile(regexp.QuoteMeta(folder)+`\S*`).ReplaceAllLiteralString(text, hidden)
	}
	for line := range strings.Lines(text) {
		parts := varying.Split(line, -1)
		for i, part := range parts {
			if parts[i] = strings.TrimSpace(strings.Trim(part, "│┃─━╭╮╰╯┌┐└┘ \n")); !word.MatchString(parts[i]) {
				parts[i] = ""
			}
		}
		if best := slices.MaxFunc(append(parts, ""), func(a, b string) int { return len(a) - len(b) }); best != "" {
			return strings.TrimSpace(ansi.Truncate(best, maxExpected, ""))
		}
	}
	return ""
}
