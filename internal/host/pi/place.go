package pi

import (
	"cmp"
	"net/url"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/sandbox"
)

// maxFrames is how many of the package's frames are kept.
const maxFrames = 5

// position finds a place in a stack frame, and in a line of a parse error.
var position = regexp.MustCompile(`(?:^\s*(?:at (?:async )?)?|\()((?:file://|/|[A-Za-z]:[\\/]).*):(\d+):\d+\)?\s*$`)

// className finds an error's class at the start of its stack.
var className = regexp.MustCompile(`^\w+`)

// Place finds the innermost line of the package's own code in an error's stack, or else its extension.
func Place(home *sandbox.Home, origin evidence.Origin, thrown Thrown) evidence.Error {
	first, more, _ := strings.Cut(strings.TrimSpace(thrown.Message), "\n")
	e := evidence.Error{
		Origin: origin, Class: cmp.Or(thrown.Name, className.FindString(thrown.Stack)),
		Message:      cmp.Or(proc.Excerpt(strings.TrimSpace(first), 1), "(no message)"),
		NamesProject: strings.Contains(first, home.Project),
		NamesOwnPath: strings.Contains(first, home.Package+string(filepath.Separator)),
	}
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
		if e.File == "" && !strings.HasPrefix(file, "node_modules/") {
			e.File = file
			e.Line, _ = strconv.Atoi(match[2])
		}
		if frame := strings.TrimSpace(line); len(frames) < maxFrames && strings.HasPrefix(frame, "at ") {
			frames = append(frames, frame)
		}
	}
	if file, inside := Relative(home, thrown.Path); inside && e.File == "" {
		e.File = file
	}
	if len(frames) == 1 && e.Line != 0 {
		frames = nil // The place already shows that frame.
	}
	e.Detail = strings.TrimSpace(proc.Excerpt(more, excerptLines) + "\n" + strings.Join(frames, "\n"))
	return e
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
