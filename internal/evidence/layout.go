package evidence

import (
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/tidwall/gjson"
)

// A Layout says where Pi looks for a package's resources. Its maps are by kind of resource.
type Layout struct {
	// Explicit says that the manifest lists resources, which turns off the conventional folders.
	Explicit bool
	// Sources are the places to look in, and Filters the entries that start with !, + or -.
	Sources, Filters map[string][]Entry
	// Outside are the entries that leave the package, and NotPaths the items that are no text.
	Outside, NotPaths []Entry
	// Invalid marks the lists of which Pi uses nothing.
	Invalid map[string]bool
}

// An Entry is an item of a list in the "pi" object, or a conventional folder.
type Entry struct {
	Kind, Text string
	// Index is its place in the list.
	Index int
}

var absolutePath = regexp.MustCompile(`^(/|[A-Za-z]:[\\/]|~/|\\\\)`)

// IsAbsolute reports whether a path is absolute on any system.
func IsAbsolute(name string) bool { return absolutePath.MatchString(name) }

// Layout reads the "pi" object.
func (m Manifest) Layout() Layout {
	l := Layout{Sources: map[string][]Entry{}, Filters: map[string][]Entry{}, Invalid: map[string]bool{}}
	pi := m.Get("pi")
	if pi.Type != gjson.Null && !pi.IsObject() {
		return l
	}
	for _, kind := range ResourceKinds {
		switch list := pi.Get(kind); {
		case list.IsArray():
			l.Explicit = true
			l.readList(kind, list.Array())
		case list.Type != gjson.Null:
			l.Explicit, l.Invalid[kind] = true, true
		}
	}
	if !l.Explicit {
		for _, kind := range ResourceKinds {
			l.Sources[kind] = []Entry{{Kind: kind, Text: kind}}
		}
	}
	return l
}

func (l *Layout) readList(kind string, items []gjson.Result) {
	l.Sources[kind] = []Entry{}
	for i, item := range items {
		switch e := (Entry{Kind: kind, Text: item.Str, Index: i}); {
		case item.Type != gjson.String:
			l.Invalid[kind], l.NotPaths = true, append(l.NotPaths, e)
		case strings.IndexAny(e.Text, "!+-") == 0:
			l.Filters[kind] = append(l.Filters[kind], e)
		case !Inside(e.Text) || IsAbsolute(e.Text):
			l.Outside = append(l.Outside, e)
		default:
			l.Sources[kind] = append(l.Sources[kind], e)
		}
	}
}

// Source returns the entry that leads Pi to a file, and the file or folder that it names.
func (l Layout) Source(kind, file string) (e Entry, root string) {
	for _, e := range l.Sources[kind] {
		if root := e.Root(file); root != "" {
			return e, root
		}
	}
	return Entry{}, ""
}

// Exclusion returns the filter by which the author means to leave a file out.
// It is more lenient than Pi, so that a filter that Pi misreads can be found.
func (l Layout) Exclusion(kind, file string) (found Entry, excluded bool) {
	for _, filter := range l.Filters[kind] {
		target := Entry{Text: filter.Text[1:]}
		named := target.Root(file) != "" || target.names(path.Base(file)) || kind == Skills && target.names(path.Base(path.Dir(file)))
		switch {
		case named && filter.Text[0] == '+':
			return Entry{}, false
		case named:
			found = filter
		}
	}
	return found, found.Text != ""
}

// EntryLine returns an entry's line in the author's package.json, or 0 for a conventional folder.
func (p *Package) EntryLine(e Entry) int {
	if !p.Layout.Explicit {
		return 0
	}
	return p.ManifestLine("pi", e.Kind, strconv.Itoa(e.Index))
}

// Path returns the entry's path or glob, cleaned.
func (e Entry) Path() string { return path.Clean(e.Text) }

// IsGlob reports whether Pi takes the entry for a glob.
func (e Entry) IsGlob() bool { return isGlob(e.Text) }

func isGlob(text string) bool { return strings.ContainsAny(text, "*?") }

func (e Entry) names(name string) bool {
	if !e.IsGlob() {
		return e.Path() == name
	}
	matched, _ := doublestar.Match(e.Path(), name) // A bad glob matches nothing, for Pi too.
	return matched
}

// Root returns the file itself or the outermost folder around it that the entry names, or "".
func (e Entry) Root(file string) string {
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

// Scanned reports whether a file lies where Pi looks for extensions in the folder root.
func Scanned(root, file string) bool {
	dir := path.Dir(file)
	return dir == root || path.Dir(dir) == root && strings.TrimSuffix(path.Base(file), path.Ext(file)) == "index"
}
