package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/surface"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "breaking-change", Severity: report.Warning,
			Summary: "The package drops something that its baseline offered, under a version that promises no break.",
			Explanation: "Users' habits, settings, scripts and prompts call things by name. With a [baseline](releases.md#compare-with-the-last-release), a removed tool, " +
				"command, flag, shortcut, skill, prompt, theme, provider, model, export or program counts, and so does a tool's argument " +
				"that is gone, newly required or narrower. As npm has it, the break after 1.2.3 is 2.0.0, and after 0.2.3 it is 0.3.0.",
			Example: `"version": "1.0.1"    // and /bye of 1.0.0 is gone`,
			Fix:     "Keep the old name beside the new one and make new arguments optional, or raise the version.",
		},
		Needs:    []evidence.Kind{evidence.OfBaseline},
		CheckRun: checkBreaks,
	})
}

// maxAlone is how many names of one kind get a finding each when they go.
const maxAlone = 3

func checkBreaks(r run) (found []Diagnostic) {
	if r.Baseline == nil || !surface.PromisesNoBreak(r.Baseline.Version, r.Version) {
		return nil
	}
	breaks := slices.DeleteFunc(surface.Compare(r.Baseline.Offer, r.Offer(&r.Contents)), func(c report.Change) bool { return c.Level != report.Major })
	for len(breaks) > 0 {
		// Many names that go at once, such as a provider's models, are one decision.
		c, n := breaks[0], 1
		for n < len(breaks) && c.Change == report.Removed && c.Kind != evidence.Arguments && breaks[n].Kind == c.Kind && breaks[n].Change == c.Change {
			n++
		}
		if n <= maxAlone {
			n = 1
		}
		found, breaks = append(found, describeBreak(r, breaks[:n])), breaks[n:]
	}
	return found
}

func describeBreak(r run, alike []report.Change) Diagnostic {
	c, baseline := alike[0], r.Baseline.Version
	what, remedy := fmt.Sprintf("The %s %s of %s is gone", c.Noun(), c.Name, baseline), "keep it"
	switch {
	case len(alike) > 1:
		var names []string
		for _, other := range alike {
			names = append(names, other.Name)
		}
		what, remedy, c.Name = fmt.Sprintf("%d %ss of %s are gone (%s)", len(alike), c.Noun(), baseline, evidence.List(names)), "keep them", ""
	case c.Change == report.Added:
		what, remedy = fmt.Sprintf("The argument %s is required and is new since %s", c.Name, baseline), "make it optional"
	case c.Change == report.Changed:
		what, remedy = fmt.Sprintf("The argument %s has changed since %s (%s)", c.Name, baseline, c.Detail), "accept what "+baseline+" accepted"
	}
	d := diagnostic(fmt.Sprintf("%s, and the version %s promises no break.", what, r.Version), fmt.Sprintf("%s, or release this as %s.", remedy, surface.NextBreaking(baseline)))
	for _, tool := range r.Loaded.Of(evidence.Tools) {
		if c.Kind == evidence.Arguments && strings.HasPrefix(c.Name, tool.Name+".") {
			return d.about(c.Name).at(declaration(r, tool))
		}
	}
	return d.about(c.Name).at(evidence.ManifestFile, r.ManifestLine("version"))
}
