package piapi

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/source/apiuse"
	"github.com/piverify/piverify/internal/source/syntax"
	"github.com/piverify/piverify/internal/sys/fsx"
)

// maxFileSize bounds a file that the compiler is given.
const maxFileSize = 2 << 20

// A Package is code that Pi can load.
type Package struct {
	// Dir is the package's folder. Tree holds it and the dependencies that were installed with it.
	Dir, Tree string
	// Files are those that Pi can load, and Entries the extensions among them.
	Files, Entries []string
}

// Sources are the files that the compiler may read for a package.
type Sources struct {
	// Digest is the same for two Sources with the same content, wherever they are.
	Digest string

	mounts                   map[string]string
	files, entries, tooLarge []string
	folders                  []string
}

// Collect finds the code of a package, and that of the libraries that can hand it Pi's objects.
func Collect(p Package) (*Sources, error) {
	s := &Sources{mounts: map[string]string{}, files: []string{}, entries: []string{}, folders: []string{p.Dir}}
	s.mount(p.Dir, packageRoot)
	for _, file := range slices.Sorted(slices.Values(p.Files)) {
		s.addRoot(p, file)
	}
	libraries := map[string]string{}
	findDependencies(p.Dir, libraries, func(name, dir string) bool { return fsx.Within(p.Tree, dir) && !isPiPackage(name) && buildsOnPi(dir) })
	for name, dir := range libraries {
		s.mount(dir, libraryRoot+name+"/")
		s.folders = append(s.folders, dir)
	}
	return s, s.computeDigest()
}

// Empty reports whether there is no file to check.
func (s *Sources) Empty() bool { return len(s.files) == 0 }

// HasLibraries reports whether the code of a dependency is among the sources.
func (s *Sources) HasLibraries() bool { return len(s.folders) > 1 }

// TooLarge lists the files that Pi can load and that are too large to check.
func (s *Sources) TooLarge() []string { return s.tooLarge }

func buildsOnPi(dir string) bool {
	manifest := readManifest(dir)
	return slices.ContainsFunc([]string{"peerDependencies", "dependencies", "devDependencies"}, func(field string) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(manifest.Get(field).Map())), isPiPackage)
	})
}

// mount shows the compiler the code and the manifests below dir, but for node_modules and links.
func (s *Sources) mount(dir, at string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil || file.Name() == "node_modules" && file.IsDir() {
			return fs.SkipDir
		}
		if file.Type().IsRegular() && (syntax.IsCode(name) || file.Name() == "package.json") {
			if info, err := file.Info(); err == nil && info.Size() <= maxFileSize {
				s.mounts[at+name] = filepath.Join(dir, name)
			}
		}
		return nil
	})
}

var declarationFile = regexp.MustCompile(`\.d\.[cm]?ts$`)

func (s *Sources) addRoot(p Package, file string) {
	onDisk := filepath.Join(p.Dir, file)
	info, err := os.Lstat(onDisk)
	switch {
	case err != nil || !info.Mode().IsRegular() || !filepath.IsLocal(file) || !syntax.IsCode(file) || declarationFile.MatchString(file):
		return
	case info.Size() > maxFileSize:
		s.tooLarge = append(s.tooLarge, file)
		return
	}
	s.mounts[packageRoot+file] = onDisk // which is new for a file of a bundled dependency
	s.files = append(s.files, packageRoot+file)
	if slices.Contains(p.Entries, file) {
		s.entries = append(s.entries, packageRoot+file)
	}
	// The compiler would take a file's declarations or its source for the JavaScript that Pi loads.
	if before, isJS := strings.CutSuffix(file, "js"); isJS {
		extension := path.Ext(before) + "ts"
		stem := strings.TrimSuffix(file, path.Ext(file))
		for _, twin := range []string{stem + ".d" + extension, stem + extension} {
			if !slices.Contains(p.Files, twin) {
				delete(s.mounts, packageRoot+twin)
			}
		}
	}
}

func (s *Sources) computeDigest() error {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %q\n", s.files, s.entries)
	for _, name := range slices.Sorted(maps.Keys(s.mounts)) {
		file, err := os.Open(s.mounts[name])
		if err != nil {
			return err
		}
		size, err := io.Copy(sum, file)
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
		fmt.Fprintf(sum, "%q %d\n", name, size)
	}
	s.Digest = fmt.Sprintf("%x", sum.Sum(nil))
	return nil
}

// Check compares the sources with the declarations of the Pi in packageDir.
func (c Compiler) Check(ctx context.Context, sources *Sources, packageDir string) (apiuse.Usage, error) {
	var usage apiuse.Usage
	r, folders, err := requestFor("check", packageDir)
	if err != nil {
		return usage, err
	}
	maps.Copy(r.Mounts, sources.mounts)
	r.Files, r.Entries = sources.files, sources.entries
	err = c.run(ctx, r, append(folders, sources.folders...), &usage)
	return usage, err
}
