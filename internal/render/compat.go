package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/compat"
	"github.com/piverify/piverify/report"
)

// Compat writes the result of a search for a terminal: the stretches of
// releases, the failure at each edge, and last the range to declare.
func Compat(w io.Writer, r compat.Result, opts Options) error {
	p := newPalette(opts.Color)
	ran := ranVersions(r.Releases)
	heading := p.bold(Plain(strings.TrimSpace(r.Name + " " + r.Version)))
	if len(ran) > 0 {
		heading += fmt.Sprintf("   ran %d of %s", len(ran), count(len(r.Releases), "Pi release"))
	}
	groups := [][]string{{heading}}
	if len(ran) > 0 {
		groups = append(groups, indent(p.spans(r.Releases)))
	}
	for _, edge := range r.Edges {
		groups = append(groups, append([]string{p.faint(fmt.Sprintf("Pi %s passes, and %s fails:", edge.Passes, edge.Fails))}, p.finding(edge.Finding)...))
	}
	for _, f := range r.Findings {
		groups = append(groups, p.finding(f))
	}
	for _, release := range r.Releases {
		if release.Status == report.Errored && r.Status != report.Errored {
			groups = append(groups, hanging(p.doubt("no verdict on Pi "+release.Pi+":")+" ", plainLines(release.Reason)))
		}
	}
	_, err := io.WriteString(w, joinLines(paragraphs(append(groups, p.advice(r))...)))
	return err
}

func ranVersions(releases []compat.Release) []string {
	var versions []string
	for _, release := range releases {
		if release.Ran {
			versions = append(versions, release.Pi)
		}
	}
	return versions
}

func (p palette) spans(releases []compat.Release) []string {
	var rows [][]string
	for _, span := range compat.Spans(releases) {
		var how []string
		ran := ranVersions(span)
		if len(ran) > 0 {
			how = append(how, "ran "+plainList(ran))
		}
		if rest := len(span) - len(ran); span[0].Status == report.Skipped {
			how = append(how, "not run")
		} else if rest > 0 {
			how = append(how, fmt.Sprintf("inferred %d more", rest))
		}
		ends := slices.Compact([]string{span[0].Pi, span[len(span)-1].Pi})
		rows = append(rows, []string{p.mark(span[0].Status) + " " + strings.Join(ends, " – "), p.faint(strings.Join(how, "; "))})
	}
	return columns(rows, false)
}

func (p palette) advice(r compat.Result) []string {
	verdict := func(text string) string { return p.paint(r.Status, mark(r.Status)+" "+text) }
	switch r.Status {
	case report.Passed:
		return []string{verdict("declare in peerDependencies:") + fmt.Sprintf(" %q: %q", r.Peer, r.Range)}
	case report.Failed:
		return []string{verdict("no Pi release was found on which the package passes")}
	}
	return hanging(verdict("could not finish the search:")+" ", plainLines(r.Reason))
}
