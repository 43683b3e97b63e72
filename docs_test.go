package piverify_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	link        = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func anchorsOf(page []byte) (anchors []string) {
	for _, match := range heading.FindAllSubmatch(page, -1) {
		anchors = append(anchors, strings.ToLower(strings.ReplaceAll(punctuation.ReplaceAllString(string(match[1]), ""), " ", "-")))
	}
	return anchors
}

func TestEveryLinkOfTheManualLeadsSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("docs/*.md")
	for _, page := range append(pages, "README.md", "CHANGELOG.md", "examples/monorepo/README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range link.FindAllStringSubmatch(string(text), -1) {
			target, anchor := filepath.Join(filepath.Dir(page), match[1]), match[2]
			if match[1] == "" {
				target = page
			}
			_, err := os.Stat(target)
			if content, _ := os.ReadFile(target); err != nil || anchor != "" && !slices.Contains(anchorsOf(content), anchor) {
				t.Errorf("%s has the broken link %s", page, match[0])
			}
		}
	}
}
