package render

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/report"
)

var (
	//go:embed page/page.html.tmpl
	pageTemplate string
	//go:embed page/package.html.tmpl
	packageTemplate string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/page.js
	pageScript string
)

// maxSections is the room for all packages, in bytes, which keeps the page under 10 MB.
const maxSections = 9_000_000

// A document is what the HTML template shows. The template escapes every text in it.
type document struct {
	*report.Report
	Verdict           string
	Versions          []string
	Advisory          bool
	Sections          []*htmlSection
	Together, Ignored []htmlFinding
	Remarks           []htmlRemark
	Commands          []string
	Style             template.CSS
	Script            template.JS
	// ScriptHash lets the page's policy allow its own script and no other.
	ScriptHash string
}

type htmlMark struct{ Class, Sign, Word string }

type htmlRemark struct{ Label, Text string }

// htmlPage writes one page that needs no server and no network. What failed comes first.
func htmlPage(r *report.Report, opts Options) (string, error) {
	m, styles := newMatrix(r), screenStyles{}
	page, err := template.New("page").Funcs(template.FuncMap{
		"text": visible, "fold": fold, "styleClass": styles.class, "count": count, "changeNote": changeNote, "baselineSummary": baselineSummary,
		"markOf": func(s report.Status) htmlMark { return htmlMarkOf(s, false) },
	}).Parse(packageTemplate + pageTemplate)
	if err != nil {
		return "", err
	}
	script := sha256.Sum256([]byte(pageScript))
	doc := document{
		Report: r, Verdict: verdict(r), Versions: m.versions, Advisory: m.advisory,
		Commands: reruns(r, opts),
		Remarks:  htmlRemarks(slices.Concat(newDigest(r, false).skipped, reportRemarks(r, false))),
		Script:   template.JS(pageScript), ScriptHash: base64.StdEncoding.EncodeToString(script[:]), //nolint:gosec // the script is embedded
	}
	outside := newHTMLSection(report.Package{Findings: r.Findings, Ignored: r.Ignored}, m, "all", everything)
	doc.Together, doc.Ignored = slices.Concat(outside.Findings, outside.Known), outside.Ignored
	if doc.Sections, err = fitSections(page, m); err != nil {
		return "", err
	}
	doc.Style = template.CSS(pageStyle + styles.css()) //nolint:gosec // the rules are embedded, or made from numbers
	var out strings.Builder
	err = page.Execute(&out, doc)
	// The page may be written to a CI log, whose runner obeys these wherever a package's text has them.
	return commandStart.ReplaceAllString(strings.ReplaceAll(out.String(), "##[", "##&#91;"), "$1&#58;:"), err
}

var commandStart = regexp.MustCompile(`(?m)^([\s\pZ]*)::`)

// fitSections writes each package with as much detail as its share of the room allows. One that did not pass gets more.
func fitSections(page *template.Template, m matrix) ([]*htmlSection, error) {
	var sections []*htmlSection
	packages := slices.SortedStableFunc(slices.Values(m.packages), func(a, b report.Package) int { return cmp.Compare(urgency(a), urgency(b)) })
	weight := func(p report.Package) int { return 4 - min(urgency(p), 3) }
	room, weights := maxSections, 0
	for _, p := range packages {
		weights += weight(p)
	}
	for i, p := range packages {
		section, err := fitSection(page, m, p, fmt.Sprint("p", i), room*weight(p)/weights)
		if err != nil {
			return nil, err
		}
		sections, room, weights = append(sections, section), room-len(section.HTML), weights-weight(p)
	}
	return sections, nil
}

func fitSection(page *template.Template, m matrix, p report.Package, id string, room int) (*htmlSection, error) {
	for level := everything; ; level++ {
		section, out := newHTMLSection(p, m, id, level), &boundedText{room: room}
		if section.Open = len(m.packages) == 1 || p.Status != report.Passed; level == onlyFindings {
			out.room = math.MaxInt // No finding is ever left out.
		}
		if err := page.ExecuteTemplate(out, "package", section); !errors.Is(err, errNoRoom) {
			section.HTML = template.HTML(out.text) //nolint:gosec // the template has escaped it
			return section, err
		}
	}
}

var errNoRoom = errors.New("the section is too large")

// A boundedText ends the writing of a section as soon as that is too large.
type boundedText struct {
	text []byte
	room int
}

func (b *boundedText) Write(more []byte) (int, error) {
	if b.text = append(b.text, more...); len(b.text) > b.room {
		return 0, errNoRoom
	}
	return len(more), nil
}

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

// htmlMarkIn is htmlMarkOf for a part of a run. Nothing on an advisory Pi is a failure.
func htmlMarkIn(run report.Run, status report.Status, warned bool) htmlMark {
	if run.Advisory && (status == report.Failed || status == report.Errored) {
		return htmlMark{"advisory", "i", "has findings, on an advisory Pi"}
	}
	return htmlMarkOf(status, warned)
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

// A foldedText is a text of which only the start shows until the reader asks for the Rest.
type foldedText struct{ Start, Rest, Label string }

// The most of a text that shows at first.
const (
	shownTextLines = 12
	shownTextBytes = 1200
)

func fold(text string) foldedText {
	text = visible(text)
	lines := strings.SplitAfter(text, "\n")
	start := strings.Join(lines[:min(len(lines), shownTextLines)], "")
	if start = strings.ToValidUTF8(start[:min(len(start), shownTextBytes)], ""); len(text)-len(start) < shownTextBytes/10 {
		return foldedText{Start: text}
	}
	label := size(int64(len(text)-len(start))) + " more"
	if strings.HasSuffix(start, "\n") {
		label = count(len(lines)-strings.Count(start, "\n"), "more line")
	}
	return foldedText{strings.TrimSuffix(start, "\n"), text[len(start):], label}
}
