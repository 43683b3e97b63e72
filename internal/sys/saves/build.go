package saves

import (
	"path/filepath"
	"regexp"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// edited matches the names of files that people write.
var edited = regexp.MustCompile(`\.([cm]?[jt]sx?|jsonc?|ya?ml|md|css|html|sh|py)$`)

// Build runs a build of the package in dir, and tells what that writes from what a person saves meanwhile.
// The function returns the folder that has the files which it packed, or "".
func (f *Files) Build(dir string, build func() (packed string)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	changed, _ := f.look() // Next meets any error again.
	f.saved = append(f.saved, changed...)
	before, suspected := f.known, f.suspects
	packed := build()
	changed, _ = f.look()
	f.suspects = map[string]bool{}
	for _, path := range changed {
		was, existed := before[path]
		is, exists := f.known[path]
		name, _ := filepath.Rel(dir, path)
		switch {
		case f.built[path] || existed && was.digest == is.digest:
		case packed != "" && fsx.Within(dir, path) && exists && digestOf(filepath.Join(packed, name)) == is.digest:
			// Whoever wrote it, the tarball has it as it is.
		case !existed || !exists || !edited.MatchString(path) || suspected[path]:
			f.built[path] = true
		default:
			// It is taken for a save, unless the next build changes it too.
			f.suspects[path], f.saved = true, append(f.saved, path)
		}
	}
	if len(f.saved) > 0 && len(f.wake) == 0 {
		f.wake <- struct{}{}
	}
}
