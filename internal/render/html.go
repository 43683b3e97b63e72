package render

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/report"
)

var (
	//go:embed page/page.html.tmpl
	pageTemplate string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/page.js
	pageScript string
)

// A document is what the HTML template shows. The template escapes every text in it.
type document struct {
	*report.Report
	Verdict  string
	Versions []string
	Sections []htmlSection
	Together []htmlFinding
	Ignored  []htmlFinding
	Remarks  []htmlRemark
	Reruns   []string
	Style    template.CSS
	Script   template.JS
	// ScriptHash lets the page's policy allow its own script and no other.
	ScriptHash string
}

// An htmlSection is one package.
type htmlSection struct {
	report.Package
	ID, Title, Loaded, Size string
	Mark                    htmlMark
	Cells                   []htmlMark
	Open                    bool
	Findings, Ignored       []htmlFinding
	Remarks                 []htmlRemark
	// Failures are the timelines that ended badly, on any Pi. Each Pi's Runs have the others.
	Failures []htmlTimeline
	Runs     []htmlRun
	Files    []htmlFile
}

type htmlMark struct{ Class, Sign, Word string }

type htmlRemark struct{ Label, Text string }

type htmlFinding struct {
	report.Finding
	Class, Place, Affected string
	Excerpt                htmlCode
	// Folded is the first line of a long detail, which is shown on request.
	Folded string
}

// htmlPage writes one page that needs no server and no network. What failed comes first.
func htmlPage(r *report.Report, opts Options) (string, error) {
	m, styles := newMatrix(r), screenStyles{}
	script := sha256.Sum256([]byte(pageScript))
	doc := document{
		Report: r, Verdict: verdict(r), Versions: m.versions, Reruns: reruns(r, opts),
		Remarks: htmlRemarks(slices.Concat(newDigest(r, false).skipped, reportRemarks(r, false))),
		Script:  template.JS(pageScript), ScriptHash: base64.StdEncoding.EncodeToString(script[:]), //nolint:gosec // the script is embedded
	}
	doc.Together, doc.Ignored = htmlFindings(r.Findings, nil), htmlFindings(r.Ignored, nil)
	packages := slices.Clone(m.packages)
	slices.SortStableFunc(packages, func(a, b report.Package) int { return cmp.Compare(urgency(a), urgency(b)) })
	for i, p := range packages {
		section := newHTMLSection(p, m, maxScreens/max(1, len(packages)*len(m.versions)))
		section.ID, section.Open = fmt.Sprint("p", i), len(packages) == 1 || p.Status != report.Passed
		doc.Sections = append(doc.Sections, section)
		styles.add(p)
	}
	doc.Style = template.CSS(pageStyle + styles.css()) //nolint:gosec // the rules are embedded, or made from numbers
	page, err := template.New("page").Funcs(template.FuncMap{
		"text": visible, "styleClass": styles.class, "count": count, "markOf": func(s report.Status) htmlMark { return htmlMarkOf(s, false) },
		"changeNote": changeNote, "baselineSummary": baselineSummary,
	}).Parse(pageTemplate)
	var out strings.Builder
	if err == nil {
		err = page.Execute(&out, doc)
	}
	// The page may be written to a CI log, whose runner obeys these wherever a package's text has them.
	return commandStart.ReplaceAllString(strings.ReplaceAll(out.String(), "##[", "##&#91;"), "$1&#58;:"), err
}

var commandStart = regexp.MustCompile(`(?m)^([\s\pZ]*)::`)

func urgency(p report.Package) int {
	if p.Status == report.Passed {
		return 3 - min(len(p.Findings), 1)
	}
	return slices.Index([]report.Status{report.Failed, report.Errored}, p.Status)
}

func htmlMarkOf(status report.Status, warned bool) htmlMark {
	if warned && status == report.Passed {
		return htmlMark{"warning", "!", "passed with warnings"}
	}
	return htmlMark{string(status), mark(status), cmp.Or(map[report.Status]string{report.Errored: obstacleLabel}[status], string(status))}
}

func newHTMLSection(p report.Package, m matrix, screens int) htmlSection {
	s := htmlSection{
		Package: p, Title: packageTitle(p), Loaded: loaded(p), Mark: htmlMarkOf(p.Status, m.warned(p)), Cells: make([]htmlMark, len(m.versions)),
		Remarks: htmlRemarks(slices.Concat(remarks(p, false), coverageRemarks(p, false))), Files: htmlFiles(p),
	}
	if t := p.Tarball; t != nil {
		s.Size = count(len(t.Files), "file") + ", " + size(t.Size)
	}
	s.Findings, s.Ignored = htmlFindings(p.Findings, p.Source), htmlFindings(p.Ignored, p.Source)
	for _, run := range slices.Backward(p.Runs) {
		s.addRun(run, screens)
		s.Cells[slices.Index(m.versions, run.Pi)] = htmlMarkOf(run.Status, warned(p, run))
	}
	return s
}

func htmlFindings(findings []report.Finding, source map[string]string) (shown []htmlFinding) {
	for _, f := range findings {
		shown = append(shown, newHTMLFinding(f, source))
	}
	return shown
}

// detailLines is how long a finding's detail may be before it is folded.
const detailLines = 8

func newHTMLFinding(f report.Finding, source map[string]string) htmlFinding {
	class := "warning"
	if f.Fails(false) {
		class = "failed"
	}
	shown := htmlFinding{Finding: f, Class: class, Place: place(f), Affected: affected(f), Excerpt: excerpt(f, source[f.File])}
	if first, rest, _ := strings.Cut(strings.TrimSpace(f.Detail), "\n"); strings.Count(rest, "\n") > detailLines {
		shown.Folded, shown.Detail = first, strings.Trim(rest, "\n")
	}
	return shown
}

func htmlRemarks(all []remark) (shown []htmlRemark) {
	for _, r := range all {
		if len(r.about) > 0 {
			r.text = strings.Join(r.about, ", ") + ": " + r.text
		}
		shown = append(shown, htmlRemark{strings.TrimSuffix(r.heading(), ":"), r.text})
	}
	return shown
}

// visible spells out the characters that would hide or reorder text.
func visible(s string) string {
	return strings.Join(mapLines(s, escapeControls), "\n")
}
