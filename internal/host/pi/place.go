package pi

import (
	"net/url"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// maxFrames is how many of the package's frames a finding shows.
const maxFrames = 5

// position finds a place in a stack frame, and in a line of a parse error.
var position = regexp.MustCompile(`(?:^\s*(?:at (?:async )?)?|\()((?:file://|/|[A-Za-z]:[\\/]).*):(\d+):\d+\)?\s*$`)

// Place points a finding at the innermost line of the package's own code in an
// error's stack, or else at its extension, and adds what else the error says.
func Place(home *sandbox.Home, finding report.Finding, thrown Thrown) report.Finding {
	var frames []string
	for line := range strings.SplitSeq(thrown.Message+"\n"+thrown.Stack, "\n") {
		match := position.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		file, inside := Relative(home, pathOf(match[1]))
		if !inside {
			continue
		}
		if finding.File == "" && !strings.HasPrefix(file, "node_modules/") {
			finding.File = file
			finding.Line, _ = strconv.Atoi(match[2])
		}
		if frame := strings.TrimSpace(line); len(frames) < maxFrames && strings.HasPrefix(frame, "at ") {
			frames = append(frames, frame)
		}
	}
	if file, inside := Relative(home, thrown.Path); inside && finding.File == "" {
		finding.File = file
	}
	if len(frames) == 1 && finding.Line != 0 {
		frames = nil // the finding already shows that line
	}
	_, more, _ := strings.Cut(strings.TrimSpace(thrown.Message), "\n")
	finding.Detail = strings.TrimSpace(proc.Excerpt(more, evidenceLines) + "\n" + strings.Join(frames, "\n"))
	return finding
}

// Relative returns a path's name in the Home's package, with forward slashes, if it lies in it.
func Relative(home *sandbox.Home, path string) (name string, inside bool) {
	if home.Package == "" || !filepath.IsAbs(path) {
		return "", false
	}
	rel, err := filepath.Rel(home.Package, fsx.Real(path))
	return filepath.ToSlash(rel), err == nil && filepath.IsLocal(rel)
}

func pathOf(location string) string {
	if !strings.HasPrefix(location, "file://") {
		return location
	}
	parsed, err := url.Parse(location)
	if err != nil {
		return location
	}
	if windows := strings.TrimPrefix(parsed.Path, "/"); filepath.IsAbs(windows) {
		return windows
	}
	return parsed.Path
}
