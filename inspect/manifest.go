package inspect

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/piverify/piverify/internal/sys/suggest"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
	"github.com/tidwall/gjson"
)

// The kinds of resource. Each is a key of the "pi" object and a conventional folder.
const (
	extensions = "extensions"
	skills     = "skills"
	prompts    = "prompts"
	themes     = "themes"
)

var resourceKinds = []string{extensions, skills, prompts, themes}

// A layout says where Pi looks for a package's resources.
type layout struct {
	// explicit says that the manifest lists resources, which turns off the conventional folders.
	explicit bool
	// sources are the places to look in, and filters the entries that start with !, + or -.
	sources, filters map[string][]entry
	// invalid are the kinds whose list is wrong as a whole.
	invalid  map[string]bool
	findings []report.Finding
	// line finds a value in package.json.
	line func(path ...string) int
}

// An entry is an item of a list in the "pi" object, or a conventional folder.
type entry struct {
	kind, text string
	line       int
}

// path returns the entry's path or glob, relative to the package.
func (e entry) path() string { return path.Clean(e.text) }

func (e entry) isGlob() bool { return strings.ContainsAny(e.text, "*?") }

// names reports whether the entry matches exactly this file or folder.
func (e entry) names(name string) bool {
	if !e.isGlob() {
		return e.path() == name
	}
	matched, _ := doublestar.Match(e.path(), name) // a bad glob matches nothing, for Pi too
	return matched
}

// globMatches reports whether a glob names a file or a folder around it.
func globMatches(glob, file string) bool {
	glob = path.Clean(glob)
	return doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(glob+"/**", file)
}

// root returns the file itself or the outermost folder around it that the entry names, or "".
func (e entry) root(file string) string {
	root := ""
	for name := file; ; name = path.Dir(name) {
		if e.names(name) {
			root = name
		}
		if name == path.Dir(name) {
			return root
		}
	}
}

// authorsManifest returns the package.json whose lines the author sees: pnpm, yarn and bun pack a rewritten one.
func authorsManifest(pkg Package) *pack.Manifest {
	if pkg.Checkout != "" {
		if manifest, _, err := pack.ReadManifest(pkg.Checkout); err == nil && manifest != nil {
			return manifest
		}
	}
	return pkg.Tarball.Manifest
}

func readLayout(pkg Package) layout {
	l := layout{line: authorsManifest(pkg).Line, sources: map[string][]entry{}, filters: map[string][]entry{}, invalid: map[string]bool{}}
	pi := gjson.GetBytes(pkg.Tarball.Manifest.Raw, "pi")
	if pi.Type != gjson.Null && !pi.IsObject() {
		l.fault(l.line("pi"), `"pi" must be an object.`, `write it as "pi": {"extensions": ["./index.ts"]}.`)
		return l
	}
	fields := pi.Map()
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		value := fields[key]
		if slices.Contains(resourceKinds, key) && value.Type != gjson.Null {
			l.explicit = true
			l.readList(key, value)
		} else if meant, ok := suggest.Closest(key, resourceKinds); ok && !fields[meant].Exists() {
			typo := report.ManifestInvalid.Finding(fmt.Sprintf("Pi ignores the key pi.%s.", key), fmt.Sprintf("rename it to %q.", meant))
			l.findings = append(l.findings, doubtful(typo).At(manifestFile, l.line("pi", key)))
		}
	}
	if !l.explicit {
		for _, kind := range resourceKinds {
			l.sources[kind] = []entry{{kind: kind, text: kind}}
		}
	}
	return l
}

var absolutePath = regexp.MustCompile(`^([A-Za-z]:[\\/]|~/|\\\\)`)

func (l *layout) readList(kind string, value gjson.Result) {
	if !value.IsArray() {
		example := `"./` + kind + `"`
		if value.Type == gjson.String {
			example = value.Raw
		}
		l.invalid[kind] = true
		l.fault(l.line("pi", kind), fmt.Sprintf("pi.%s must be a list of paths. Older Pi versions crash on anything else, and newer ones ignore it.", kind),
			fmt.Sprintf("write it as %q: [%s].", kind, example))
		return
	}
	l.sources[kind] = []entry{}
	for i, item := range value.Array() {
		e := entry{kind: kind, text: item.Str, line: l.line("pi", kind, strconv.Itoa(i))}
		switch {
		case item.Type != gjson.String:
			l.invalid[kind] = true
			l.fault(e.line, fmt.Sprintf("pi.%s may hold only paths; with this item Pi loads none of them.", kind), "replace the item with a path in quotes.")
		case strings.IndexAny(e.text, "!+-") == 0:
			l.filters[kind] = append(l.filters[kind], e)
		case !inside(e.text) || absolutePath.MatchString(e.text):
			l.fault(e.line, fmt.Sprintf("pi.%s names %s, which is outside the package and will not be on a user's machine.", kind, e.text),
				"move it into the package, and give its path relative to package.json.")
		default:
			l.sources[kind] = append(l.sources[kind], e)
		}
	}
}

func (l *layout) fault(line int, message, fix string) {
	l.findings = append(l.findings, report.ManifestInvalid.Finding(message, fix).At(manifestFile, line))
}

// source returns the entry that leads Pi to a file, and the file or folder that it names.
func (l layout) source(kind, file string) (entry, string) {
	for _, e := range l.sources[kind] {
		if root := e.root(file); root != "" {
			return e, root
		}
	}
	return entry{}, ""
}

// exclusion returns the filter by which the author means to leave a file out.
// It is more lenient than Pi, so that a filter that Pi misreads can be found.
func (l layout) exclusion(kind, file string) (entry, bool) {
	var found entry
	for _, filter := range l.filters[kind] {
		target := entry{text: filter.text[1:]}
		named := target.root(file) != "" || target.names(path.Base(file)) || kind == skills && target.names(path.Base(path.Dir(file)))
		switch {
		case named && filter.text[0] == '+':
			return entry{}, false
		case named:
			found = filter
		}
	}
	return found, found.text != ""
}

// doubtful softens a finding to a warning.
func doubtful(f report.Finding) report.Finding {
	f.Severity = report.Warning
	return f
}

// about names the tool, command or module that a finding concerns.
func about(name string, f report.Finding) report.Finding {
	f.Name = name
	return f
}
