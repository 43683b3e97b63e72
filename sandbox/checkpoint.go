package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// Checkpoint saves what processes have left in HOME, the project and the temp folder, but for the
// installed packages. It returns the function that puts all that back. No process may be running.
func (h *Home) Checkpoint() (restore func() error, err error) {
	saved, err := os.MkdirTemp(h.slot.run(), "checkpoint")
	if err != nil {
		return nil, err
	}
	places, err := h.statePlaces(".")
	listeners := h.Listeners()
	return func() error {
		h.setListeners(listeners)
		now, err := h.statePlaces(".")
		for _, place := range now {
			err = errors.Join(err, h.remove(place))
		}
		return errors.Join(err, clonePlaces(saved, h.root, places))
	}, errors.Join(err, clonePlaces(h.root, saved, places))
}

// statePlaces lists all that lies in a folder of the Home's root, going around the installed packages.
func (h *Home) statePlaces(dir string) (places []string, err error) {
	entries, err := os.ReadDir(filepath.Join(h.root, dir))
	for _, entry := range entries {
		place := filepath.Join(dir, entry.Name())
		switch holds := func(store string) bool { return fsx.Within(place, filepath.Join("home", store)) }; {
		case slices.ContainsFunc(storeDirs, func(store string) bool { return place == filepath.Join("home", store) }):
		case entry.IsDir() && slices.ContainsFunc(storeDirs, holds):
			below, errBelow := h.statePlaces(place)
			places, err = append(places, below...), errors.Join(err, errBelow)
		case entry.Type()&^(fs.ModeDir|fs.ModeSymlink) == 0:
			places = append(places, place)
		}
	}
	return places, err
}

func clonePlaces(from, to string, places []string) (err error) {
	for _, place := range places {
		name := filepath.Join(to, place)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(name), 0o700), clone(filepath.Join(from, place), name, nil))
	}
	return err
}

// remove removes a place in the Home's root. The package may have put links there, and piverify is not confined.
func (h *Home) remove(place string) error {
	root, err := os.OpenRoot(h.root)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	return root.RemoveAll(place)
}
