package piapi

import (
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/source/apiuse"
)

// A Break is an item of Pi's changelog under a heading such as "Breaking Changes" or "Removed".
type Break struct {
	Version, Text string
	// words are the names in its code spans.
	words []string
}

var (
	releaseHeading = regexp.MustCompile(`^## \[?(\d+\.\d+\.\d+[\w.-]*)`)
	breakHeading   = regexp.MustCompile(`^### (Breaking|Removed)`)
	codeSpan       = regexp.MustCompile("`[^`]+`")
	word           = regexp.MustCompile(`[\w$]+`)
	credits        = regexp.MustCompile(` \(\[#\d+\]\(.*\)\)`)
	link           = regexp.MustCompile(`\[([^\]]+)\]\(([^)]+)\)`)
	// compound matches a name that is too particular to stand in an entry about something else.
	compound = regexp.MustCompile(`[a-z][A-Z_]`)
)

// Breaks reads a changelog, in its own order, which is newest first.
func Breaks(changelog string) (breaks []Break) {
	version, breaking := "", false
	for line := range strings.Lines(changelog) {
		line = strings.TrimRight(line, "\r\n")
		if match := releaseHeading.FindStringSubmatch(line); match != nil {
			version = match[1]
		}
		if strings.HasPrefix(line, "##") {
			breaking = breakHeading.MatchString(line)
		}
		if text, isItem := strings.CutPrefix(line, "- "); isItem && breaking && version != "" {
			words := word.FindAllString(strings.Join(codeSpan.FindAllString(text, -1), " "), -1)
			breaks = append(breaks, Break{version, link.ReplaceAllString(credits.ReplaceAllString(text, ""), "$1 ($2)"), words})
		}
	}
	return breaks
}

// Concerns reports whether an entry is about a use. It may name only the type that took the place of one which had the member in an earlier index.
func (b Break) Concerns(use apiuse.Use, earlier Index) bool {
	owner := strings.TrimPrefix(use.Owner, "typeof ")
	namesOwner := slices.Contains(b.words, owner)
	if slices.Contains(b.words, use.Member) {
		return namesOwner || compound.MatchString(use.Member) || strings.HasPrefix(owner, "@") && strings.Contains(b.Text, "`"+use.Member+"`")
	}
	return namesOwner && earlier[use.Owner] == nil && slices.ContainsFunc(b.words, func(other string) bool { return earlier.Has(apiuse.Use{Owner: other, Member: use.Member}) })
}
