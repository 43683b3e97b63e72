package render

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

const (
	// contextLines are shown on each side of a finding's line.
	contextLines = 3
	// maxFileSource keeps a bundle out of the page, in bytes.
	maxFileSource = 300 << 10
	// maxLineWidth cuts a minified line, in UTF-16 units.
	maxLineWidth = 400
)

// An htmlCode is lines of a file from the number First. Each line is pieces that are in turn plain and marked.
type htmlCode struct {
	First int
	Lines [][]codePiece
}

type codePiece struct {
	Text   string
	Marked bool
}

// An htmlFile has no Code if its text is too large, or is not in the tarball.
type htmlFile struct {
	report.FileCoverage
	ID   string
	Code htmlCode
}

func linesOf(text string) []string {
	return strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
}

// newCode takes lines that begin at the number first, and the stretches to mark, in order.
func newCode(lines []string, first int, marked []report.Stretch) htmlCode {
	code := htmlCode{First: first}
	for i, line := range lines {
		for len(marked) > 0 && marked[0].End[0] < first+i {
			marked = marked[1:]
		}
		code.Lines = append(code.Lines, pieces(line, first+i, marked))
	}
	return code
}

func pieces(line string, number int, marked []report.Stretch) (all []codePiece) {
	units, done := utf16.Encode([]rune(line)), 0
	if len(units) > maxLineWidth {
		units = append(units[:maxLineWidth], '…')
	}
	add := func(end int, marked bool) {
		if end = min(end, len(units)); end > done {
			text := escapeControls(strings.ReplaceAll(string(utf16.Decode(units[done:end])), "\t", "    "))
			all, done = append(all, codePiece{text, marked && strings.TrimSpace(text) != ""}), end
		}
	}
	for _, stretch := range marked {
		if stretch.Start[0] > number {
			break
		}
		if stretch.Start[0] == number {
			add(stretch.Start[1], false)
		}
		if stretch.End[0] > number {
			add(len(units), true)
		}
		add(stretch.End[1], true)
	}
	add(len(units), false)
	return all
}

func excerpt(f report.Finding, text string) htmlCode {
	own := []report.Stretch{{Start: [2]int{f.Line, 0}, End: [2]int{f.Line + 1, 0}}}
	if lines := linesOf(text); text != "" && f.Line >= 1 && f.Line <= len(lines) {
		first := max(1, f.Line-contextLines)
		return newCode(lines[first-1:min(len(lines), f.Line+contextLines)], first, own)
	} else if f.Source == "" {
		return htmlCode{}
	}
	return newCode([]string{f.Source}, f.Line, own)
}

// addFiles lists the files that have functions or findings, first those with most functions that never ran.
func (s *htmlSection) addFiles() {
	var files []report.FileCoverage
	if s.Coverage != nil {
		files = slices.SortedStableFunc(slices.Values(s.Coverage.Files), func(a, b report.FileCoverage) int { return len(b.NotRun) - len(a.NotRun) })
	}
	faulty := slicex.Map(slices.Concat(s.Package.Findings, s.Package.Ignored), func(f report.Finding) string { return f.File })
	for _, name := range faulty {
		if s.Source[name] != "" && !slices.ContainsFunc(files, func(file report.FileCoverage) bool { return file.File == name }) {
			files = append(files, report.FileCoverage{File: name})
		}
	}
	for i, file := range files {
		shown, text := htmlFile{FileCoverage: file, ID: fmt.Sprint(s.ID, "f", i)}, s.Source[file.File]
		wanted := s.level < littleSource || s.level == littleSource && slices.Contains(faulty, file.File)
		if wanted && text != "" && len(text) <= maxFileSource {
			shown.Code = newCode(linesOf(text), 1, file.Unrun)
		}
		s.Files = append(s.Files, shown)
	}
}
