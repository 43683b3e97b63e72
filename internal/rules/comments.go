package rules

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/syntax"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/internal/sys/suggest"
	"github.com/piverify/piverify/report"
)

// A Comment is a `// piverify-ignore RULE: reason` in the package's own code.
type Comment struct {
	Rule         report.RuleID
	Reason, File string
	// Line is its own, and Covers the line of the code that it is about.
	Line, Covers int
}

const commentMark = "piverify-ignore"

var (
	ignoreComment = regexp.MustCompile(`(?:^|[\s;])/[/*]\s*` + commentMark + `(?:\s+([\w-]*)\s*:?(.*?))?\s*(?:\*/.*)?$`)
	onlyComment   = regexp.MustCompile(`^\s*(//|/\*.*\*/\s*$)`)
)

// Comments returns those that can silence a finding.
func Comments(p *evidence.Package) []Comment {
	return slicex.Filter(allComments(p), func(c Comment) bool {
		_, known := c.Rule.Rule()
		return known && c.Reason != ""
	})
}

func allComments(p *evidence.Package) (comments []Comment) {
	for _, file := range slices.Sorted(maps.Keys(p.Text)) {
		if !syntax.IsCode(file) || strings.Contains(file, "node_modules/") || !strings.Contains(p.Text[file], commentMark) {
			continue
		}
		lines := strings.Split(p.Text[file], "\n")
		for i, line := range lines {
			if match := ignoreComment.FindStringSubmatch(line); match != nil {
				below := slices.IndexFunc(lines[i:], func(line string) bool { return !onlyComment.MatchString(line) })
				comments = append(comments, Comment{report.RuleID(match[1]), strings.TrimSpace(match[2]), file, i + 1, i + 1 + below})
			}
		}
	}
	return comments
}

func checkComments(p *evidence.Package) (found []Diagnostic) {
	ids := slicex.Map(all, func(rule Rule) string { return string(rule.ID) })
	for _, c := range allComments(p) {
		d := diagnostic("This comment gives no reason, so it silences nothing.", fmt.Sprintf("write `// %s RULE: why it does not apply`.", commentMark))
		if !slices.Contains(ids, string(c.Rule)) {
			d.Message = "This comment names no rule, so it silences nothing."
			if meant, ok := suggest.Closest(string(c.Rule), ids); ok {
				d.Fix = fmt.Sprintf("did you mean %s?", meant)
			}
		} else if c.Reason != "" {
			continue
		}
		found = append(found, d.about(string(c.Rule)).at(c.File, c.Line))
	}
	return found
}
