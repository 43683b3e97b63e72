package rules

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

// Users keep ids in their configs and reports, so a change to what goes into one is a break.

// maxAnchor is the length past which a line is taken for a bundle's, which changes with every build.
const maxAnchor = 300

// Identify gives each diagnostic its id. Diagnostics that differ only in their line are counted from the top of the file.
func Identify(set *evidence.Set, found []Diagnostic) {
	keys, lines := make([]string, len(found)), map[string][]int{}
	for i, d := range found {
		p := cmp.Or(slicex.First(set.Packages, func(p *evidence.Package) bool { return p.Target == d.Targets[0] }), &evidence.Package{})
		owner := cmp.Or(strings.Join(d.Packages, " "), p.Name)
		keys[i] = fmt.Sprintf("%q", []string{owner, string(d.Rule), d.File, d.Name, cmp.Or(d.Identity, anchor(p, d)+withoutNumbers(d.Message))})
		lines[keys[i]] = slicex.AppendNew(lines[keys[i]], d.Line)
	}
	for i, d := range found {
		above := slicex.Filter(lines[keys[i]], func(line int) bool { return line < d.Line })
		found[i].ID = idPrefix(d.Rule) + digest(fmt.Sprint(keys[i], len(above)))[:6]
	}
}

// idPrefix begins every id of a rule, so that an id alone says which checks could find it.
func idPrefix(rule report.RuleID) string { return digest(string(rule))[:2] }

// NeedsOfID is Needs for every rule that a finding with this id may have.
func NeedsOfID(id string) (needs []evidence.Kind) {
	for _, rule := range all {
		if strings.HasPrefix(id, idPrefix(rule.ID)) {
			needs = slices.Concat(needs, rule.Needs)
		}
	}
	return needs
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:])
}

// anchor returns the text that stands for a diagnostic's line wherever that moves, or "". A manifest may be one line, with the version in it.
func anchor(p *evidence.Package, d Diagnostic) string {
	line := strings.Join(strings.Fields(cmp.Or(d.Source, p.SourceLine(d.File, d.Line))), " ")
	if d.File == evidence.ManifestFile || len(line) > maxAnchor {
		return ""
	}
	return line
}

var wordWithDigit = regexp.MustCompile(`\w*\d\w*`)

// withoutNumbers leaves out counts, versions, ports and made-up names.
func withoutNumbers(text string) string { return wordWithDigit.ReplaceAllString(text, "#") }

// identity leaves out the error's words where its line will do, since those depend on the input, the Pi and the engine.
func (f fault) identity(r run, d Diagnostic) string {
	line := anchor(r.Package, d)
	switch {
	case f.Went == evidence.Stuck || f.Went == evidence.Endless:
		return string(f.Went) // Where a loop was stopped is chance.
	case f.Went == evidence.Noticed:
		return line + f.Code
	case f.Line > 0 && line != "":
		return line + f.Class
	}
	return string(f.Origin) + withoutNumbers(f.Message)
}
