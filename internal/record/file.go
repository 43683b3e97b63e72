package record

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// SaveAlone writes a scenario's lines as a config of their own, to a new file in dir, and returns its path.
func SaveAlone(dir, name string, lines []string) (string, error) {
	alone, _ := Insert("", lines)
	file := filepath.Join(dir, name+".recorded.yaml")
	for n := 2; fsx.Exists(file); n++ {
		file = filepath.Join(dir, fmt.Sprintf("%s-%d.recorded.yaml", name, n))
	}
	if err := fsx.WriteFile(file, []byte(alone), 0o644); err != nil {
		return "", fmt.Errorf("cannot save the recording: %w", err)
	}
	return file, nil
}

// AddTo adds a scenario's lines to the config at path, which need not exist, if check accepts the new text.
func AddTo(path string, lines []string, check func(text []byte) error) error {
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	text, err := Insert(string(old), lines)
	if err != nil {
		return err
	}
	if err := check([]byte(text)); err != nil {
		return err
	}
	return fsx.Replace(path, []byte(text))
}

// WorldIn returns what a recording takes from a scenario, with its paths as a config in dir must have them.
func WorldIn(dir string, from scenario.Scenario) scenario.Scenario {
	relative := func(path string) string {
		if rel, err := filepath.Rel(fsx.Real(dir), path); err == nil && filepath.IsAbs(path) {
			return filepath.ToSlash(rel)
		}
		return path
	}
	world := from.World
	world.Fixture, world.Companions, world.UI = relative(world.Fixture), slicex.Map(world.Companions, relative), nil
	world.HTTP = maps.Clone(world.HTTP)
	for name, routes := range world.HTTP {
		world.HTTP[name] = slicex.Map(routes, func(r scenario.Route) scenario.Route { r.File = relative(r.File); return r })
	}
	return scenario.Scenario{
		World: world, Mode: scenario.TUI, Timeout: from.Timeout, Provider: from.Provider, ProviderURL: from.ProviderURL,
		Mocks: from.Mocks, Side: from.Side, Entries: from.Entries,
	}
}
