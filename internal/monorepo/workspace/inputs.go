package workspace

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/source/scripts"
	"github.com/piverify/piverify/internal/sys/fsx"
)

// inputs are what a package is made from and verified with. They err on the side of too much.
type inputs struct {
	// paths are absolute files and folders, which need not exist.
	paths   []string
	members []*Member
	// built says that a build or a bundle may take in more than the package's own files.
	built bool
}

// A tracer follows what packages refer to outside their own folders.
type tracer struct {
	// packages are all that have a folder, but for roots of monorepos, whose files belong to everybody.
	packages []*Member
	settings func(*Member) Settings
	direct   map[*Member]inputs
}

func newTracer(members []*Member, settings func(*Member) Settings) *tracer {
	t := &tracer{settings: settings, direct: map[*Member]inputs{}}
	all := Reach(members, func(m *Member) []*Member {
		if m.Workspace == nil {
			return nil
		}
		return m.Workspace.Members
	})
	t.packages = slices.DeleteFunc(all, func(m *Member) bool { return m.Dir == "" || m.Dir == m.Root() })
	return t
}

// owner returns the innermost package that holds a path, or nil.
func (t *tracer) owner(path string) (found *Member) {
	for _, m := range t.packages {
		if fsx.Within(m.Dir, path) && (found == nil || len(m.Dir) > len(found.Dir)) {
			found = m
		}
	}
	return found
}

// inputsOf returns the inputs of a member, its companions, and all that they are made from.
func (t *tracer) inputsOf(m *Member) inputs {
	all := inputs{paths: slices.Clone(t.settings(m).Paths), members: []*Member{m}}
	for _, path := range all.paths {
		if companion := t.owner(path); companion != nil && companion.Dir == path {
			all.members = append(all.members, companion)
		}
	}
	for _, source := range Reach(all.members, func(s *Member) []*Member { return t.directInputs(s).members }) {
		direct := t.directInputs(source)
		all.paths, all.built = append(all.paths, direct.paths...), all.built || direct.built
	}
	return all
}

func (t *tracer) directInputs(m *Member) inputs {
	if _, known := t.direct[m]; !known {
		s := search{tracer: t, member: m, followed: map[string]bool{}, inputs: inputs{paths: []string{m.Dir}, members: m.Needs()}}
		s.scripts()
		s.files()
		t.direct[m] = s.inputs
	}
	return t.direct[m]
}

// A search collects the direct inputs of one member.
type search struct {
	*tracer
	member *Member
	inputs
	followed map[string]bool
}

// scripts follows the arguments of the commands that build and pack the member.
func (s *search) scripts() {
	m := s.member
	if m.Manifest == nil {
		return
	}
	commands := slices.Concat(scripts.Of(m.Manifest.Scripts, "build", "prepublish", "prepack", "prepare", "postpack"),
		scripts.Commands(m.Manifest.Scripts, s.settings(m).PackCommand))
	for _, command := range commands {
		s.built = true
		if command.SpansPackages() && m.Root() != "" {
			s.paths = append(s.paths, m.Root())
		}
		for _, word := range command.Words {
			for _, name := range upwardPath.FindAllString(word, -1) {
				path := filepath.Join(m.Dir, name)
				s.paths = append(s.paths, path) // `cd ../..` may go on to anything there
				s.refer(path)
			}
			// A script of the package's own takes its paths from the working folder.
			for _, name := range upwardPath.FindAllString(sourceText(filepath.Join(m.Dir, word)), -1) {
				s.refer(filepath.Join(m.Dir, name))
			}
		}
	}
	if root := m.Workspace.rootPackage(); s.built && root != nil {
		s.members = append(s.members, root.siblingsIn(root.Manifest.DevDependencies)...) // a build tool may be a member
	}
	s.built = s.built || gjson.GetBytes(m.Manifest.Raw, "bundleDependencies").Exists() || gjson.GetBytes(m.Manifest.Raw, "bundledDependencies").Exists()
}

var (
	upwardPath     = regexp.MustCompile(`\.\.(/[\w@./-]*|$)`)
	anyPath        = regexp.MustCompile(`[\w@./-]+`)
	quotedPath     = regexp.MustCompile("[\"'`}][\\w@./-]+[\"'`]")
	importedModule = regexp.MustCompile(`\b(?:from|import|require)\s*\(?\s*["']((?:@[\w.-]+/)?[\w.-]+)`)
	joinedLiterals = regexp.MustCompile(`["'],\s*["']`)
	sourceFile     = regexp.MustCompile(`(\.([cm]?[jt]sx?|jsonc?|sh|py|mk)|Makefile)$`)
)

// files follows the links, relative paths and imports in the member's own files.
func (s *search) files() {
	m := s.member
	_ = filepath.WalkDir(m.Dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".git"):
			return fs.SkipDir
		case entry.Type()&fs.ModeSymlink != 0:
			if target, err := os.Readlink(path); err == nil && !filepath.IsAbs(target) {
				s.refer(filepath.Join(filepath.Dir(path), target))
			}
			s.refer(fsx.Real(path))
		default:
			text := sourceText(path)
			s.imports(text)
			for _, name := range upwardPath.FindAllString(text, -1) {
				s.refer(filepath.Join(filepath.Dir(path), name))
			}
		}
		return nil
	})
}

// imports adds the siblings that a text imports, since a hoisted one builds without being declared.
func (s *search) imports(text string) {
	for _, match := range importedModule.FindAllStringSubmatch(text, -1) {
		if sibling := s.member.Workspace.Named(match[1]); sibling != nil && !slices.Contains(s.members, sibling) {
			s.members = append(s.members, sibling)
		}
	}
}

// refer adds a path outside the member. One in a sibling may be built from anything in
// that sibling, and a shared script may name more paths, from its own folder or from the root.
func (s *search) refer(path string) {
	m := s.member
	if fsx.Within(m.Dir, path) || fsx.Within(path, m.Dir) || s.followed[path] {
		return
	}
	s.followed[path] = true
	if sibling := s.owner(path); sibling != nil {
		s.members = append(s.members, sibling)
		return
	}
	s.paths = append(s.paths, path)
	text, pattern := sourceText(path), anyPath
	if codeFile.MatchString(filepath.Base(path)) || strings.HasSuffix(path, ".json") {
		pattern = quotedPath
	}
	s.imports(text)
	for _, name := range pattern.FindAllString(text, -1) {
		for _, from := range []string{filepath.Dir(path), cmp.Or(m.Root(), m.Dir), m.Dir} {
			s.refer(filepath.Join(from, strings.Trim(name, "\"'`}")))
		}
	}
}

// sourceText returns the text of a file of code or settings, or "". A second copy has join("..", "kit") as one path.
func sourceText(path string) string {
	const limit = 1 << 20 // what is larger is generated
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > limit || !sourceFile.MatchString(path) ||
		slices.Contains(lockFiles, filepath.Base(path)) {
		return ""
	}
	data, _ := os.ReadFile(path)
	return string(data) + "\n" + joinedLiterals.ReplaceAllString(string(data), "/")
}

// rootPackage returns the member in the root of w, if its package.json parses.
func (w *Workspace) rootPackage() *Member {
	if w == nil || w.Members[0].Dir != w.Root || w.Members[0].Manifest == nil {
		return nil
	}
	return w.Members[0]
}
