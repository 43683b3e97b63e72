package imports

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// builtins are the modules of Node that need no "node:" prefix. Node adds no more of these.
var builtins = strings.Fields(`assert async_hooks buffer child_process cluster console constants crypto dgram
	diagnostics_channel dns domain events fs http http2 https inspector module net os path perf_hooks process
	punycode querystring readline repl stream string_decoder sys timers tls trace_events tty url util v8 vm
	wasi worker_threads zlib`)

// isExternal reports whether the runtime itself answers for a specifier.
func isExternal(specifier string) bool {
	scheme, _, hasScheme := strings.Cut(specifier, ":")
	return hasScheme && slices.Contains([]string{"node", "bun", "data"}, scheme) ||
		specifier == "bun" || slices.Contains(builtins, PackageName(specifier))
}

func isRelative(specifier string) bool {
	return specifier == "." || specifier == ".." || strings.HasPrefix(specifier, "./") || strings.HasPrefix(specifier, "../")
}

// PackageName returns the package that a specifier names, or "" if it names a file.
func PackageName(specifier string) string {
	if isRelative(specifier) || filepath.IsAbs(specifier) || strings.ContainsAny(specifier, ":#") {
		return ""
	}
	parts := strings.SplitN(specifier, "/", 3)
	if strings.HasPrefix(specifier, "@") && len(parts) > 1 {
		return parts[0] + "/" + parts[1]
	}
	return parts[0]
}

// The conditions under which Node reads "exports" and "imports".
const (
	viaImport  = "import"
	viaRequire = "require"
)

var (
	jitiExtensions = []string{".js", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"}
	compiledName   = regexp.MustCompile(`\.([cm]?)j(sx?)$`)
)

// jiti resolves a specifier as jiti does, or returns "".
func (d *disk) jiti(from, specifier string) string {
	if file := cmp.Or(d.node(from, specifier, viaImport), d.node(from, specifier, viaRequire)); file != "" {
		return file
	}
	guesses := []string{compiledName.ReplaceAllString(specifier, ".${1}t$2")}
	for _, stem := range []string{specifier, specifier + "/index"} {
		for _, extension := range jitiExtensions {
			guesses = append(guesses, stem+extension)
		}
	}
	for _, guess := range guesses {
		if file := d.node(from, guess, viaImport); file != "" {
			return file
		}
	}
	return ""
}

// node resolves a specifier as Node does, or returns "".
func (d *disk) node(from, specifier, condition string) string {
	if condition == viaImport {
		specifier, _, _ = strings.Cut(specifier, "?")
	}
	switch {
	case isRelative(specifier):
		return d.path(filepath.Join(filepath.Dir(from), specifier), condition)
	case strings.HasPrefix(specifier, "#"):
		dir := d.scope(from)
		target := mapped(d.manifest(dir).Get("imports"), specifier, condition)
		if name := PackageName(target); name != "" {
			return d.dependency(from, name, target, condition)
		}
		return d.file(filepath.Join(dir, target))
	case PackageName(specifier) == "":
		return "" // an absolute path or a URL means nothing on a user's machine
	}
	return d.dependency(from, PackageName(specifier), specifier, condition)
}

// path resolves a file's name, to which only require adds anything.
func (d *disk) path(path, condition string) string {
	if condition == viaImport {
		return d.file(path)
	}
	return cmp.Or(d.withExtension(path), d.main(path))
}

func (d *disk) withExtension(path string) string {
	return cmp.Or(d.file(path), d.file(path+".js"), d.file(path+".json"), d.file(path+".node"))
}

func (d *disk) main(dir string) string {
	if d.folder(dir) == "" {
		return ""
	}
	main := filepath.Join(dir, d.manifest(dir).Get("main").Str)
	return cmp.Or(d.withExtension(main), d.withExtension(filepath.Join(main, "index")), d.withExtension(filepath.Join(dir, "index")))
}

// installed returns the folder of the package that a file gets under a name, or "".
func (d *disk) installed(from, name string) string {
	if dir := d.scope(from); d.manifest(dir).Get("name").Str == name && d.manifest(dir).Get("exports").Exists() {
		return dir
	}
	for dir := filepath.Dir(from); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if found := d.folder(filepath.Join(dir, "node_modules", name)); found != "" {
			return found
		}
	}
	return ""
}

func (d *disk) dependency(from, name, specifier, condition string) string {
	dir, subpath := d.installed(from, name), "."+strings.TrimPrefix(specifier, name)
	if dir == "" {
		return ""
	}
	switch exports := d.manifest(dir).Get("exports"); {
	case exports.Type == gjson.Null && subpath == ".":
		return d.main(dir)
	case exports.Type == gjson.Null:
		return d.path(filepath.Join(dir, subpath), condition)
	case hasSubpaths(exports):
		return d.file(filepath.Join(dir, mapped(exports, subpath, condition)))
	case subpath == ".":
		return d.file(filepath.Join(dir, choose(exports, condition)))
	}
	return ""
}

func hasSubpaths(exports gjson.Result) bool {
	for key := range exports.Map() {
		if strings.HasPrefix(key, ".") {
			return true
		}
	}
	return false
}

// mapped looks a subpath up in an "exports" or "imports" object, or returns "".
func mapped(table gjson.Result, subpath, condition string) string {
	entries := table.Map()
	if target, ok := entries[subpath]; ok {
		return choose(target, condition)
	}
	best, star := "", ""
	for key := range entries {
		prefix, suffix, isPattern := strings.Cut(key, "*")
		rest, starts := strings.CutPrefix(subpath, prefix)
		rest, ends := strings.CutSuffix(rest, suffix)
		if isPattern && starts && ends && cmp.Or(len(prefix)-strings.Index(best, "*"), len(key)-len(best)) > 0 {
			best, star = key, rest
		}
	}
	return strings.ReplaceAll(choose(entries[best], condition), "*", star)
}

// choose picks the first target whose conditions hold, or returns "".
func choose(target gjson.Result, condition string) string {
	if target.Type != gjson.JSON {
		return target.Str
	}
	chosen := ""
	target.ForEach(func(key, value gjson.Result) bool {
		if target.IsArray() || slices.Contains([]string{condition, "node", "module-sync", "default"}, key.Str) {
			chosen = choose(value, condition)
		}
		return chosen == ""
	})
	return chosen
}
