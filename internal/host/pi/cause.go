package pi

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/sandbox"
)

// importCodes are Node's codes for an import that failed.
var importCodes = []string{
	"MODULE_NOT_FOUND", "ERR_MODULE_NOT_FOUND", "ERR_PACKAGE_PATH_NOT_EXPORTED", "ERR_PACKAGE_IMPORT_NOT_DEFINED",
	"ERR_UNSUPPORTED_NODE_MODULES_TYPE_STRIPPING", "ERR_UNSUPPORTED_DIR_IMPORT",
}

// hostCodes gives a code to the errors that Pi, its loader and Cordis raise with nothing but a sentence.
// This is the one place that reads their words, and it never reads an error that the package constructed.
var hostCodes = []struct{ words, code string }{
	{"ctx is stale", evidence.CodeStale},
	{"Agent is already processing", evidence.CodeBusy},
	{"Unknown theme", evidence.CodeMisuse},
	{"exceeds terminal width", evidence.CodeWideLine},
	{"No API provider registered", evidence.CodeNoStream},
	{"has no API implementation", evidence.CodeNoStream},
	{"valid factory function", evidence.CodeNoFactory},
	{`" conflicts with `, evidence.CodeConflict},
	{"ParseError", evidence.CodeNoParse},
	{`" without inject`, evidence.CodeNotGiven},
	{"invalid config", evidence.CodeBadConfig},
	{"invalid plugin", evidence.CodeNoPlugin},
}

// addCause says who raised an error, and gives it its code.
func addCause(e *evidence.Error, home *sandbox.Home, t thrown) {
	thrower, location := topFrame(t.Stack)
	file, inPackage := Relative(home, pathOf(location))
	isImport := slices.Contains(importCodes, t.Code)
	fromNode := strings.HasPrefix(location, "node:")
	e.Code, e.Thrower, e.Evaluated = t.Code, thrower, isEvaluated(home, location)
	switch {
	case t.World:
		e.RaisedBy, e.Denial = evidence.ByWorld, denialOf(home, t)
	// An MCP server is another process, and sends only a text. Of the engine's classes, code does not throw this one on purpose.
	case t.Name == "McpError" && strings.HasPrefix(t.Message, "ReferenceError: "):
		e.RaisedBy = evidence.ByEngine
	case t.Engine || !inPackage && (isImport || strings.HasPrefix(t.Code, "ERR_")):
		e.RaisedBy = evidence.ByEngine
	case inPackage || e.Evaluated || inDependency(home, pathOf(location)):
		e.RaisedBy = evidence.ByPackage
	case fromNode:
		e.RaisedBy = evidence.ByWorld // Node's HTTP client constructs its own errors.
	case location != "":
		e.RaisedBy = evidence.ByPi
	}
	switch {
	case isImport:
		e.Code = evidence.CodeNoModule
	case t.Name == "SyntaxError" && strings.HasPrefix(location, "node:internal/modules"):
		e.Code = evidence.CodeNoParse
	case !t.World && !t.Engine && (!inPackage || strings.HasPrefix(file, "node_modules/")):
		if i := slices.IndexFunc(hostCodes, func(c struct{ words, code string }) bool { return strings.Contains(t.Message, c.words) }); i >= 0 {
			e.Code = hostCodes[i].code
		}
	}
}

// frame splits a line of a stack into its function, which may be missing, and its location.
var frame = regexp.MustCompile(`(?m)^\s+at (?:async )?(?:(.*?) \((.*)\)|(.*?))(?: \{)?$`)

// lineAndColumn ends a location.
var lineAndColumn = regexp.MustCompile(`(:\d+)+$`)

// topFrame returns the function that raised an error, and the file of the innermost frame that has one.
func topFrame(stack string) (thrower, file string) {
	for i, match := range frame.FindAllStringSubmatch(stack, -1) {
		file = lineAndColumn.ReplaceAllString(match[2]+match[3], "")
		if i == 0 {
			thrower = strings.TrimPrefix(match[1], "new ")
		}
		builtIn := slices.Contains([]string{"<anonymous>", "native", "unknown"}, file) || strings.HasPrefix(file, "index ")
		if !builtIn && filepath.Base(file) != probeFile {
			return thrower, file
		}
	}
	return thrower, ""
}

// isEvaluated reports whether code at a location was made while Pi ran: by eval or vm, or as a file of the user's.
func isEvaluated(home *sandbox.Home, location string) bool {
	path := pathOf(location)
	if !filepath.IsAbs(path) {
		return path != "" && !strings.HasPrefix(path, "node:") && !strings.HasPrefix(path, "internal:")
	}
	return fsx.Within(home.Project, path) || fsx.Within(fsx.Real(home.Temp), fsx.Real(path))
}

// inDependency reports whether a file is installed beside the package, as npm hoists its dependencies.
func inDependency(home *sandbox.Home, path string) bool {
	store, _, found := strings.Cut(filepath.ToSlash(home.Package), "/node_modules/")
	return found && filepath.IsAbs(path) && fsx.Within(filepath.FromSlash(store), fsx.Real(path))
}

// crashLine is the line of Node's report of an uncaught error that has its class, its code and its message.
var (
	crashLine = regexp.MustCompile(`(?m)^(\w*Error)(?: \[(\w+)\])?: (.*)$`)
	crashCode = regexp.MustCompile(`(?m)^\s+code: '(\w+)'`)
)

// readCrash reads the report that a Node program prints as it dies. The probe is not in that process, so its output is all there is.
func readCrash(output string) (t thrown, found bool) {
	at := crashLine.FindStringSubmatchIndex(output)
	if at == nil || !frame.MatchString(output[at[1]:]) {
		return thrown{}, false
	}
	part := func(n int) string { return output[max(at[2*n], 0):max(at[2*n+1], 0)] }
	t = thrown{Name: part(1), Code: part(2), Message: part(3), Stack: output[at[0]:]}
	if code := crashCode.FindStringSubmatch(t.Stack); code != nil {
		t.Code = code[1]
	}
	t.Engine = t.Code == "" && (t.Name == "TypeError" || t.Name == "ReferenceError")
	return t, true
}

// CrashIn returns the error of which one of the package's own scripts died, if a text that the package showed has Node's report of it.
func CrashIn(home *sandbox.Home, text string) (evidence.Error, bool) {
	crash, found := readCrash(text)
	if !found {
		return evidence.Error{}, false
	}
	e := place(home, crash, evidence.Shown)
	return e, e.Line > 0 || e.NamesOwnPath
}

// StreamFailure returns the error of a turn that failed, of which Pi keeps only the message.
func StreamFailure(home *sandbox.Home, message string) evidence.Error {
	e := place(home, thrown{Message: message}, evidence.ToPi)
	e.Origin = evidence.Stream
	return e
}
