package render

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

// A detail says how much of a package the page has. Each level leaves out what the one before does, and more.
type detail int

const (
	everything detail = iota
	briefPasses
	onePi
	noPasses
	littleSource
	onlyFindings
)

var leftOutAt = map[detail]string{
	briefPasses:  "the screens, requests and long texts of the steps with no finding",
	onePi:        "the steps with no finding, but for a brief form of those on the newest Pi",
	noPasses:     "the steps with no finding",
	littleSource: "the steps and the files with no finding",
	onlyFindings: "the source, and all but a brief form of each finding's step",
}

// An htmlSection is one package.
type htmlSection struct {
	report.Package
	ID, Title, Loaded, Size string
	Mark                    htmlMark
	Cells                   []htmlCell
	Open                    bool
	// Findings are news, unlike those that are Known or Ignored.
	Findings, Known, Ignored []htmlFinding
	Remarks                  []htmlRemark
	Unreached                []htmlRemark
	Runs                     []htmlRun
	Files                    []htmlFile
	// HTML is the section as it is written.
	HTML template.HTML

	level detail
}

// An htmlCell is how the package fared on one Pi.
type htmlCell struct {
	Pi string
	htmlMark
}

type htmlFinding struct {
	report.Finding
	Anchor, Class, Label, Place, Affected string
	// Link leads to its line in the source, if the page has that.
	Link    string
	Excerpt htmlCode
	// Where names the steps that show it. Step is the one that does, and Before are those that led there.
	Where  string
	Step   *htmlStep
	Before []htmlStep
}

func newHTMLSection(p report.Package, m matrix, id string, level detail) *htmlSection {
	s := &htmlSection{Package: p, ID: id, Title: packageTitle(p), Loaded: loaded(p), Mark: htmlMarkOf(p.Status, m.warned(p)), level: level}
	if t := p.Tarball; t != nil {
		s.Size = count(len(t.Files), "file") + ", " + size(t.Size)
	}
	s.addRemarks()
	s.addFiles()
	s.Cells = slicex.Map(m.versions, func(pi string) htmlCell { return htmlCell{Pi: pi} })
	for i, run := range slices.Backward(p.Runs) {
		s.addRun(run, fmt.Sprint(id, "r", i))
		s.Cells[slices.Index(m.versions, run.Pi)].htmlMark = htmlMarkIn(run, run.Status, warned(p, run))
	}
	anchors := map[string]int{}
	for _, f := range slices.Concat(p.Findings, p.Ignored) {
		shown, list := s.finding(f), &s.Findings
		// One fault has several findings where its words differ from Pi to Pi.
		if shown.Anchor = "id-" + cmp.Or(f.ID, id); anchors[f.ID] > 0 {
			shown.Anchor += fmt.Sprint("-", anchors[f.ID])
		}
		if anchors[f.ID]++; f.Reason != "" {
			list = &s.Ignored
		} else if f.Known {
			list = &s.Known
		}
		*list = append(*list, shown)
	}
	return s
}

func (s *htmlSection) addRemarks() {
	all := slices.Concat(remarks(s.Package, false), ranRemarks(s.Package))
	if what := leftOutAt[s.level]; what != "" {
		all = append(all, remark{label: "left out", text: "To stay small, this page lacks " + what + ". A report on this package alone has more room."})
	}
	s.Remarks = htmlRemarks(all)
	unreached := s.Package.Unreached
	for _, r := range unreached.Reasons {
		why := "never ran: "
		if r.Ran {
			why = "never got far: "
		}
		s.Unreached = append(s.Unreached, htmlRemark{entryPoint(r), why + r.Reason})
	}
	for _, b := range unreached.Blockers {
		what := count(b.Functions, "function")
		if b.World == "" {
			what += " in " + b.Name
		}
		s.Unreached = append(s.Unreached, htmlRemark{what, strings.TrimSpace("for lack of " + b.Needs + "\n" + b.World)})
	}
}

// findingClass says how a finding is coloured. Only what fails the run is red.
func findingClass(f report.Finding) string {
	switch {
	case f.Known || f.Advisory || f.Reason != "":
		return "advisory"
	case f.Severity == report.Error:
		return "failed"
	}
	return "warning"
}

func (s *htmlSection) finding(f report.Finding) htmlFinding {
	shown := htmlFinding{Finding: f, Class: findingClass(f), Label: string(f.Severity), Place: place(f), Affected: affected(f), Excerpt: excerpt(f, s.Source[f.File])}
	if f.Known {
		shown.Label = knownLabel + " " + shown.Label
	}
	if file := slicex.First(s.Files, func(file htmlFile) bool { return file.File == f.File }); file.Code.Lines != nil {
		shown.Link = fmt.Sprint(file.ID, "L", max(1, f.Line))
	}
	if s.level == onlyFindings {
		shown.Whole = ""
	}
	// A required Pi comes before an advisory one.
	for _, advisory := range []bool{false, true} {
		for _, run := range slicex.Filter(s.Runs, func(run htmlRun) bool { return run.Advisory == advisory && slices.Contains(f.Pi, run.Pi) }) {
			for _, t := range run.faulty {
				if i := slices.IndexFunc(t.whole, func(step htmlStep) bool { return step.shows(f.ID) }); i >= 0 {
					shown.Step, shown.Before, shown.Where = &t.whole[i], t.whole[:i], strings.TrimSuffix(fmt.Sprintf("%s, on Pi %s, %s", t.title, run.Pi, t.Note), ", ")
					return s.fitted(shown)
				}
			}
		}
	}
	return shown
}

// fitted takes the anchors out of a finding's steps, which the page has once more under what ran.
func (s *htmlSection) fitted(f htmlFinding) htmlFinding {
	step := f.Step.linked()
	if f.Step, f.Before = &step, slicex.Map(f.Before, htmlStep.linked); s.level == onlyFindings {
		step, f.Before = step.brief(), nil
		step.Link = ""
	}
	return f
}
