package sandbox

import (
	"context"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/piverify/piverify/internal/sys/proc"
)

// homebrewTrees returns what a program that Homebrew installed uses beyond its own
// folder: the loader, other formulae's libraries, and settings such as OpenSSL's.
func homebrewTrees(program string) []string {
	prefix, _, found := strings.Cut(program, "/Cellar/")
	if !found {
		return nil
	}
	var trees []string
	for _, name := range []string{"Cellar", "opt", "lib", "share", "etc"} {
		trees = append(trees, filepath.Join(prefix, name))
	}
	return trees
}

var (
	loadedLibrary = regexp.MustCompile(`(?m)(?:=> |^\s+)(/.*) \(0x`)
	libraryCache  sync.Map
)

// sharedLibraries asks the system's loader which files a Node needs in order to start, as ldd does.
func sharedLibraries(node string) []string {
	if node == "" || proc.CanConfine() != nil {
		return nil
	}
	if known, found := libraryCache.Load(node); found {
		return known.([]string)
	}
	// A Node that does not run fails again where that can be reported.
	result, _ := proc.Run(context.Background(), proc.Spec{Path: node, Args: []string{"--version"}, Env: []string{"LD_TRACE_LOADED_OBJECTS=1"}})
	var files []string
	for _, match := range loadedLibrary.FindAllStringSubmatch(result.Stdout, -1) {
		files = append(files, match[1])
	}
	libraryCache.Store(node, files)
	return files
}
