package pi

import (
	"cmp"
	"net/url"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/excerpt"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/sandbox"
)

// maxFrames is how many of the package's frames are kept.
const maxFrames = 5

// A thrown is a JavaScript error, as the probe describes it.
type thrown struct {
	// Name is its class, such as TypeError, where that is known.
	Name, Code, Message, Stack string
	// Engine says that no code constructed it. World says that it tells of a refusal, such as that of Syscall on Target.
	Engine, World bool
	// Certain says that the engine raised it where it would for any input.
	Certain         bool
	Syscall, Target string
	// Path is the extension's real path, or command:NAME.
	Path string
	// Event is the hook's event, "command", or a kind and a name such as "shortcuts:ctrl+k".
	Event string
	// Site is the stack at which the package began the work that failed.
	Site string
	// Output is what a program printed as it died.
	Output string

	CallID, Arguments                  string
	CallFailed, Replacing, AfterMadeUp bool
	// Value is what a breach is about.
	Value string
}

// origins are the kinds in the Event of what the probe has caught, beside evidence.Origins.
var origins = map[string]evidence.Origin{
	"mcp": evidence.Server, "mount": evidence.Mount, "panel": evidence.Panel, "leak": evidence.Leak, "component": evidence.Component,
	"renderCall": evidence.RenderCall, "renderResult": evidence.RenderResult, "renderer": evidence.Renderer,
	"stream": evidence.Stream, "login": evidence.Login, "flag": evidence.Flag,
}

func (t thrown) origin() (origin evidence.Origin, name string) {
	kind, rest, _ := strings.Cut(t.Event, ":")
	command, isCommand := strings.CutPrefix(t.Path, "command:")
	switch named := cmp.Or(origins[kind], evidence.Origins[kind]); {
	case isCommand:
		return evidence.Command, command
	case named != "":
		return named, rest
	case strings.HasPrefix(t.Path, "<"):
		return evidence.Action, t.Event
	case t.Event != "":
		return evidence.Hook, t.Event
	}
	return evidence.Background, ""
}

// position finds a place in a stack frame, and in a line of a parse error.
var position = regexp.MustCompile(`(?:^\s*(?:at (?:async )?)?|\()((?:file://|/|[A-Za-z]:[\\/]).*):(\d+):\d+\)?\s*$`)

// place finds the innermost line of the package's own code in an error's stack, or else its extension, and adds its cause.
func place(home *sandbox.Home, t thrown, went evidence.Fate) evidence.Error {
	if crash, found := readCrash(t.Output); found {
		crash.Path, crash.Event = t.Path, t.Event
		t = crash
	}
	first, more, _ := strings.Cut(strings.TrimSpace(t.Message), "\n")
	e := evidence.Error{
		Class: t.Name, Went: went, Message: cmp.Or(excerpt.Of(strings.TrimSpace(first), 1), "(no message)"),
		NamesProject: strings.Contains(first, home.Project),
		NamesOwnPath: home.Package != "" && strings.Contains(first, home.Package+string(filepath.Separator)),
		CallID:       modelsID(t.CallID), Arguments: t.Arguments, CallFailed: t.CallFailed, Replacing: t.Replacing,
		Value: excerpt.Of(t.Value, 1), AfterMadeUp: t.AfterMadeUp, Certain: t.Certain,
	}
	e.Origin, e.Name = t.origin()
	addCause(&e, home, t)
	var frames []string
	var dependency string
	for line := range strings.SplitSeq(t.Message+"\n"+t.Stack+"\n"+t.Site, "\n") {
		match := position.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		file, inside := Relative(home, pathOf(match[1]))
		if !inside {
			if inDependency(home, pathOf(match[1])) {
				dependency = cmp.Or(dependency, strings.TrimSpace(line))
			}
			continue
		}
		if e.File == "" && !strings.HasPrefix(file, "node_modules/") {
			e.File = file
			e.Line, _ = strconv.Atoi(match[2])
		}
		if frame := strings.TrimSpace(line); len(frames) < maxFrames && strings.HasPrefix(frame, "at ") {
			frames = slicex.AppendNew(frames, frame)
		}
	}
	if file, inside := Relative(home, t.Path); inside && e.File == "" {
		e.File = file
	}
	if len(frames) == 1 && e.Line != 0 {
		frames = nil // The place already shows that frame.
	} else if len(frames) == 0 && strings.HasPrefix(dependency, "at ") {
		frames = []string{dependency}
	}
	e.Detail = strings.TrimSpace(excerpt.Of(more, excerptLines) + "\n" + strings.Join(frames, "\n"))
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

// placesIn returns the package's own lines in a stack, the innermost first.
func placesIn(home *sandbox.Home, stack string) (places []evidence.Place) {
	for line := range strings.SplitSeq(stack, "\n") {
		if match := position.FindStringSubmatch(line); match != nil && len(places) < maxFrames {
			if file, inside := Relative(home, pathOf(match[1])); inside && !strings.HasPrefix(file, "node_modules/") {
				number, _ := strconv.Atoi(match[2])
				places = slicex.AppendNew(places, evidence.Place{File: file, Line: number})
			}
		}
	}
	return places
}
