package render

import (
	"fmt"
	"strings"

	"github.com/piverify/piverify/report"
)

// This file words the findings that the config silenced.

const ignoredLabel = "ignored"

func allIgnored(r *report.Report) []located {
	return locate(r, r.Ignored, func(p report.Package) []report.Finding { return p.Ignored })
}

// ignoredRemarks counts the findings for each rule and reason.
func ignoredRemarks(ignored []report.Finding) []remark {
	cause := func(f report.Finding) string { return fmt.Sprintf("%s: %s", f.Rule, f.Reason) }
	var all []remark
	for _, group := range groupAlike(ignored, func(f report.Finding) (string, string) { return cause(f), cause(f) }) {
		text := count(len(group), "finding") + " of " + cause(group[0])
		all = append(all, remark{label: ignoredLabel, text: text, general: cause(group[0])})
	}
	return all
}

// ignored shows each finding whole, in verbose output.
func (pg page) ignored(ignored []report.Finding) (groups [][]string) {
	if !pg.Verbose {
		return nil
	}
	for _, f := range ignored {
		groups = append(groups, pg.finding(f))
	}
	return groups
}

// ignoredChecks makes a skipped test of each finding.
func ignoredChecks(ignored []report.Finding) []check {
	var checks []check
	for _, f := range ignored {
		name := ignoredLabel + ": " + string(f.Rule)
		if at := place(f); at != "" {
			name += " in " + at
		}
		checks = append(checks, check{name: name, status: report.Skipped, reason: f.Reason, ignored: []report.Finding{f}})
	}
	return checks
}

// ignoredNotices returns one annotation for all the findings, if there are any.
func ignoredNotices(r *report.Report) []annotation {
	ignored := allIgnored(r)
	if len(ignored) == 0 {
		return nil
	}
	var text strings.Builder
	for _, f := range ignored {
		at := strings.TrimSpace(packageName(f.in) + " " + placeAndID(f.Finding))
		fmt.Fprintf(&text, "%s in %s: %s\n", f.Rule, at, Plain(f.Reason))
	}
	notice := annotation{level: "notice", title: count(len(ignored), "ignored finding")}
	return []annotation{notice.fitting(func(limit int) []string { return plainLines(shorten(text.String(), limit)) })}
}
