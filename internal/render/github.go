package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/piverify/piverify/report"
)

const (
	// shownPerLevel is how many annotations of one level GitHub shows for a step.
	shownPerLevel = 10
	// annotationLimit is the length at which the runner cuts a message off, and with it the fix at its end.
	annotationLimit = 4096
)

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
// error, what is known a notice and the rest are warnings, so that no red mark stands on a green check.
func annotations(r *report.Report, opts Options) (string, error) {
	d := newDigest(r, false)
	all := obstacles(r)
	for _, s := range d.findings {
		all = append(all, annotateShared(s, r.Strict, opts))
	}
	for _, e := range d.packages {
		for _, f := range e.own {
			all = append(all, annotate(located{f, e.Package}, r.Strict, opts))
		}
	}
	for _, f := range r.Findings {
		all = append(all, annotate(located{Finding: f}, r.Strict, opts))
	}
	all = append(all, ignoredNotices(r)...)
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
	a := newAnnotation(f, cmp.Or(packageName(f.in), plainList(f.Packages)), strict, opts)
	if f.ID != "" {
		a.title += ", " + idOf(f.Finding)
	}
	var where string
	if a.file == "" && f.File != "" {
		where = place(f.Finding)
	}
	return a.describing(f.Finding, where)
}

// annotateShared marks the first place of a shared finding, and lists them all.
func annotateShared(s sharedFinding, strict bool, opts Options) annotation {
	return newAnnotation(s.places[0], s.subject(), strict, opts).describing(s.Finding, "In "+strings.Join(s.where(), ", "))
}

func newAnnotation(f located, subject string, strict bool, opts Options) annotation {
	a := annotation{level: "warning", title: Plain(string(f.Rule)), file: repoPath(opts, f.in, cmp.Or(f.File, "package.json")), line: f.Line}
	if f.Fails(strict) {
		a.level = "error"
	} else if f.Known {
		a.level, a.title = "notice", knownLabel+" "+a.title
	}
	if subject != "" {
		a.title += " in " + subject
	}
	if on := affected(f.Finding); on != "" {
		a.title += " on " + on
	}
	return a
}

func (a annotation) describing(f report.Finding, where string) annotation {
	return a.fitting(func(limit int) []string {
		f := f
		for _, part := range []*string{&f.Message, &f.Expected, &f.Actual, &f.Detail, &f.Fix} {
			*part = shorten(*part, limit)
		}
		lines := newPalette(false).findingBody(f)
		if where != "" {
			return append([]string{shorten(where, limit)}, lines...)
		}
		return lines
	})
}

// fitting sets the longest message that fits. The message is made of parts that are
// each cut to a limit, so the long ones give way and the short ones stay whole.
func (a annotation) fitting(message func(limit int) []string) annotation {
	for limit := annotationLimit; limit > 0; limit = limit * 7 / 8 {
		if a.message = message(limit); len(a.String()) <= annotationLimit {
			break
		}
	}
	return a
}

// obstacles annotates what prevented a verdict, once for each cause.
func obstacles(r *report.Report) []annotation {
	var all []annotation
	add := func(level string, obstacles []remark) {
		for _, o := range mergeRemarks(obstacles) {
			all = append(all, annotateObstacle(level, o))
		}
	}
	var decisive, others []remark
	if reason := ownReason(r); reason != "" && r.Status != report.Passed && r.Status != report.Skipped {
		decisive = append(decisive, remark{label: obstacleLabel, text: reason})
	}
	for _, p := range r.Packages {
		for _, o := range remarks(p, false) {
			switch {
			case o.label != obstacleLabel:
			case p.Status == report.Errored:
				decisive = append(decisive, o.of(p))
			default:
				others = append(others, o.of(p))
			}
		}
	}
	add("error", decisive)
	add("warning", others)
	return all
}

func annotateObstacle(level string, o remark) annotation {
	a := annotation{level: level, title: obstacleLabel}
	if len(o.about) == 1 {
		a.title += " " + o.about[0]
	} else if len(o.about) > 1 {
		a.title += " " + count(len(o.about), "package")
	}
	if len(o.pi) > 0 {
		a.title += " on Pi " + plainList(o.pi)
	}
	return a.fitting(func(limit int) []string {
		lines := plainLines(shorten(o.text, limit))
		if len(o.about) > 1 {
			return append(lines, shorten("In "+strings.Join(o.about, ", "), limit))
		}
		return lines
	})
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
