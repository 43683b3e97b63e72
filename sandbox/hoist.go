package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// hoist gives one of several packages the dependencies that lie beside it in
// origin, its own HOME. Some Pis resolve an entry's imports from the link to the
// package, so the Home needs them where npm would put them: beside all the
// packages, or inside this one if another version is there already.
func (h *Home) hoist(install *Install, origin string) error {
	if !fsx.Within(hoistedDir, install.place()) {
		return nil // a global or Git install holds its dependencies itself
	}
	from, to := filepath.Join(origin, hoistedDir), filepath.Join(h.Dir, hoistedDir)
	var free, taken []string
	for _, name := range modulesIn(from) {
		switch {
		case !fsx.Exists(filepath.Join(to, name)):
			free = append(free, name)
		case versionIn(to, name) != versionIn(from, name) && !fsx.Exists(filepath.Join(from, install.Name, "node_modules", name)):
			taken = append(taken, name)
		}
	}
	if err := link(from, to, free...); err != nil || len(taken) == 0 {
		return err
	}
	// The install is shared, so only a copy of the package can take them in.
	own := filepath.Join(to, install.Name)
	if err := fsx.RemoveAll(own); err != nil {
		return err
	}
	return errors.Join(clone(filepath.Join(from, install.Name), own, nil), link(from, filepath.Join(own, "node_modules"), taken...))
}

// modulesIn returns the names of the packages in a node_modules folder.
func modulesIn(dir string) []string {
	plain, _ := fs.Glob(os.DirFS(dir), "[^.@]*")
	scoped, _ := fs.Glob(os.DirFS(dir), "@*/*")
	return slices.Concat(plain, scoped)
}

func versionIn(modules, name string) string {
	return readManifest(filepath.Join(modules, name)).Get("version").Str
}
