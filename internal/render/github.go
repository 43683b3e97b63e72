package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/piverify/piverify/report"
)

// shownPerLevel is how many annotations of one level GitHub shows for a step.
const shownPerLevel = 10

var (
	escapeData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C").Replace
)

type annotation struct {
	level, title, file string
	line               int
	message            []string
}

// annotations writes GitHub's workflow commands. What fails the run is an
// error and the rest are warnings, so that no red mark stands on a green check.
func annotations(r *report.Report, opts Options) (string, error) {
	all := obstacles(r)
	for _, f := range allFindings(r) {
		all = append(all, annotate(f, r.Strict, opts))
	}
	slices.SortStableFunc(all, func(a, b annotation) int { return cmp.Compare(a.level, b.level) })
	var lines []string
	perLevel, unshown := map[string]int{}, 0
	for _, a := range all {
		lines = append(lines, a.String())
		if perLevel[a.level]++; perLevel[a.level] > shownPerLevel {
			unshown++
		}
	}
	if unshown > 0 {
		text := fmt.Sprintf("GitHub shows %d annotations of each level. The log has %d more.", shownPerLevel, unshown)
		lines = append(lines, annotation{level: "notice", title: "piverify", message: []string{text}}.String())
	}
	return joinLines(append(lines, mark(r.Status)+" "+verdict(r))), nil
}

func annotate(f located, strict bool, opts Options) annotation {
	a := annotation{
		level:   "warning",
		title:   Plain(string(f.Rule)),
		file:    repoPath(opts, f.in, cmp.Or(f.File, "package.json")),
		line:    f.Line,
		message: newPalette(false).findingBody(f.Finding),
	}
	if f.Fails(strict) {
		a.level = "error"
	}
	if subject := cmp.Or(packageName(f.in), plainList(f.Packages)); subject != "" {
		a.title += " in " + subject
	}
	if on := affected(f.Finding); on != "" {
		a.title += " on " + on
	}
	if a.file == "" && f.File != "" {
		a.message = slices.Insert(a.message, 0, place(f.Finding))
	}
	return a
}

// obstacles annotates what prevented a verdict.
func obstacles(r *report.Report) []annotation {
	var all []annotation
	add := func(level, subject, reason string) {
		all = append(all, annotation{level: level, title: "could not verify" + subject, message: plainLines(reason)})
	}
	if reason := ownReason(r); reason != "" && r.Status != report.Passed && r.Status != report.Skipped {
		add("error", "", reason)
	}
	for _, p := range r.Packages {
		if p.Status == report.Errored {
			add("error", " "+packageName(p), p.Reason)
			continue
		}
		for _, run := range p.Runs {
			if run.Status == report.Errored {
				add("warning", " "+packageName(p)+" on Pi "+Plain(run.Pi), run.Reason)
			}
		}
	}
	return all
}

func (a annotation) String() string {
	var properties []string
	if a.file != "" {
		properties = append(properties, "file="+escapeProperty(a.file))
		if a.line > 0 {
			properties = append(properties, "line="+strconv.Itoa(a.line))
		}
	}
	properties = append(properties, "title="+escapeProperty(a.title))
	return fmt.Sprintf("::%s %s::%s", a.level, strings.Join(properties, ","), escapeData(strings.Join(a.message, "\n")))
}
