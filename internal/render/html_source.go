package render

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/piverify/piverify/report"
)

const (
	// contextLines are shown on each side of a finding's line.
	contextLines = 3
	// A page stays quick if it has no bundle in it. These count bytes, of one file and of one package.
	maxFileSource, maxPackageSource = 300 << 10, 1 << 20
	// maxLineWidth cuts a minified line.
	maxLineWidth = 400
)

// An htmlCode is lines of a file, in few elements: one for all the numbers, and one for each run of marked or plain lines.
type htmlCode struct {
	Numbers string
	Runs    []codeRun
}

type codeRun struct {
	Text   string
	Marked bool
}

// An htmlFile has no Code if its text is too large, or is not in the tarball.
type htmlFile struct {
	report.FileCoverage
	Code htmlCode
}

// newCode takes lines that begin at the number first.
func newCode(lines []string, first int, marked func(number int) bool) (code htmlCode) {
	numbers := make([]string, len(lines))
	for start, i := 0, 0; i < len(lines); i++ {
		numbers[i], lines[i] = strconv.Itoa(first+i), ansi.Truncate(lines[i], maxLineWidth, "…")
		if i+1 == len(lines) || marked(first+i) != marked(first+i+1) {
			code.Runs, start = append(code.Runs, codeRun{strings.Join(lines[start:i+1], "\n") + "\n", marked(first + i)}), i+1
		}
	}
	code.Numbers = strings.Join(numbers, "\n")
	return code
}

func excerpt(f report.Finding, text string) htmlCode {
	isOwn := func(number int) bool { return number == f.Line }
	if lines := mapLines(text, escapeControls); text != "" && f.Line >= 1 && f.Line <= len(lines) {
		first := max(1, f.Line-contextLines)
		return newCode(lines[first-1:min(len(lines), f.Line+contextLines)], first, isOwn)
	} else if f.Source == "" {
		return htmlCode{}
	}
	return newCode([]string{escapeControls(f.Source)}, f.Line, isOwn)
}

// htmlFiles puts first the files with most functions that never ran.
func htmlFiles(p report.Package) (files []htmlFile) {
	if p.Coverage == nil {
		return nil
	}
	for _, file := range p.Coverage.Files {
		files = append(files, htmlFile{FileCoverage: file})
	}
	slices.SortStableFunc(files, func(a, b htmlFile) int { return len(b.NotRun) - len(a.NotRun) })
	room := maxPackageSource
	for i, file := range files {
		if text := p.Source[file.File]; text != "" && len(text) <= min(room, maxFileSource) {
			lines := mapLines(text, escapeControls)
			unrun := linesNotRun(lines, file.FileCoverage)
			files[i].Code, room = newCode(lines, 1, func(number int) bool { return unrun[number] }), room-len(text)
		}
	}
	return files
}

var (
	closesBlock = regexp.MustCompile(`^\s*[)}\]]`)
	opensBlock  = regexp.MustCompile(`[({\[]\s*$`)
)

// linesNotRun returns the numbers of the lines in functions that never ran. A report
// has only the line on which each begins, so its end is taken from the indentation.
func linesNotRun(lines []string, file report.FileCoverage) map[int]bool {
	unrun, ran := map[int]bool{}, map[int]bool{}
	for _, f := range file.Run {
		ran[f.Line] = true
	}
	depth := func(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
	for _, f := range file.NotRun {
		if f.Line < 1 || f.Line > len(lines) {
			continue
		}
		last, own := f.Line, depth(lines[f.Line-1])
		for n := f.Line + 1; n <= len(lines) && !ran[n] && !ran[f.Line]; n++ {
			line := lines[n-1]
			if strings.TrimSpace(line) == "" {
				continue
			}
			closes := depth(line) == own && closesBlock.MatchString(line)
			if depth(line) > own || closes {
				last = n
			}
			if depth(line) <= own && (!closes || !opensBlock.MatchString(line)) {
				break
			}
		}
		for n := f.Line; n <= last; n++ {
			unrun[n] = true
		}
	}
	return unrun
}
