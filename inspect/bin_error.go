package inspect

import (
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/fsx"
)

// A program runs without the probe, so the cause of its death has to come from what Node prints.
var (
	errorHead   = regexp.MustCompile(`(?m)^(\w*Error)(?: \[(\w+)\])?: (.*)`)
	errorCode   = regexp.MustCompile(`(?m)^\s+code: '(\w+)'`)
	firstFrame  = regexp.MustCompile(`(?m)^\s+at (.*)`)
	errorPlace  = regexp.MustCompile(`(?m)(?:^|[ (])(file://)?(/[^\n:]+):(\d+)`)
	loaderFrame = regexp.MustCompile(`node:(internal/modules|internal/vm|vm)\b`)
	ownThrow    = regexp.MustCompile(`\bthrow\b|\bnew \w*Error\b`)
)

var importCodes = []string{
	"MODULE_NOT_FOUND", "ERR_MODULE_NOT_FOUND", "ERR_UNSUPPORTED_DIR_IMPORT", "ERR_PACKAGE_PATH_NOT_EXPORTED", "ERR_REQUIRE_ESM",
	"ERR_UNKNOWN_FILE_EXTENSION", "ERR_UNSUPPORTED_NODE_MODULES_TYPE_STRIPPING",
}

// printedError returns the error with a stack that a program of the package in dir has printed, or nil.
func printedError(stderr, dir string) *evidence.Error {
	head, frame := errorHead.FindStringSubmatch(stderr), firstFrame.FindStringSubmatch(stderr)
	if head == nil || frame == nil {
		return nil
	}
	e := &evidence.Error{Class: head[1], Code: head[2], Message: head[3], RaisedBy: evidence.ByEngine, Went: evidence.Uncaught}
	if code := errorCode.FindStringSubmatch(stderr); code != nil {
		e.Code = code[1]
	}
	e.NamesOwnPath = strings.Contains(e.Message, dir)
	constructed := placeError(e, stderr, dir)
	switch {
	case slices.Contains(importCodes, e.Code):
		e.Code = evidence.CodeNoModule
	case e.Class == "SyntaxError" && loaderFrame.MatchString(frame[1]):
		e.Code = evidence.CodeNoParse
	case e.Code != "" || strings.Contains(stderr, "[cause]"):
		e.RaisedBy = evidence.ByWorld // Node refused a value, which may come of the arguments or the settings that this run lacks.
	case constructed || e.Class != "ReferenceError" && e.Class != "TypeError":
		e.RaisedBy = evidence.ByPackage
	}
	return e
}

// placeError gives an error its innermost place in the package, and reports whether the innermost line of all constructs it.
func placeError(e *evidence.Error, stderr, dir string) (constructed bool) {
	for i, place := range errorPlace.FindAllStringSubmatch(stderr, -1) {
		file := place[2]
		if unescaped, err := url.PathUnescape(file); err == nil && place[1] != "" {
			file = unescaped
		}
		line, _ := strconv.Atoi(place[3])
		if i == 0 {
			constructed = mayConstruct(dir, file, line)
		}
		if name, err := filepath.Rel(dir, file); err == nil && fsx.Within(dir, file) && !isBundled(name) {
			e.File, e.Line = filepath.ToSlash(name), line
			break
		}
	}
	return constructed
}

// mayConstruct reads only below the install's node_modules, since the program chose the path. What it cannot read may do anything.
func mayConstruct(dir, file string, line int) bool {
	root := dir
	if before, _, found := strings.Cut(dir, "/node_modules/"); found {
		root = before
	}
	name, _ := filepath.Rel(root, file)
	code, ok := startOf(root, name, maxFileText)
	lines := strings.Split(string(code), "\n")
	return !ok || line < 1 || line > len(lines) || ownThrow.MatchString(lines[line-1])
}
