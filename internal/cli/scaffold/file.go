package scaffold

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/report"
)

// A configFile is where the config goes. Nothing is written there until the config has passed.
type configFile struct {
	path string
	// before is the content of a file that only says how to pack. The first run may need that, so init adds to it.
	before []byte
}

func configIn(dir string) (configFile, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return configFile{}, &report.InputError{
			Message: dir + " is not a folder", Fix: "name the folder of a package, or a monorepo's root.",
		}
	}
	path, err := config.Find(dir)
	if path == "" {
		return configFile{path: filepath.Join(dir, "piverify.yaml")}, err
	}
	if file, err := config.Load(path); err != nil || !file.OnlyPacks() {
		return configFile{}, &report.InputError{
			File: path, Message: "the file exists, and init never overwrites",
			Fix: "edit it, or leave nothing but `pack` in it and run init again.",
		}
	}
	before, err := os.ReadFile(path)
	return configFile{path, before}, err
}

// with returns the file's content with the text added.
func (f configFile) with(text []byte) []byte {
	if f.before == nil {
		return text
	}
	return slices.Concat(f.before, []byte("\n"), text)
}

// draft reads the file as it would be with the text added.
func (f configFile) draft(text []byte) (*config.File, error) {
	if _, err := config.Parse("init's draft", text); err != nil {
		return nil, fmt.Errorf("init cannot describe this package, so write piverify.yaml by hand: %s", err.Error())
	}
	draft, err := config.Parse(f.path, f.with(text))
	if err != nil {
		return nil, &report.InputError{
			File: f.path, Message: "init cannot add to the file as it is written",
			Fix: "save it as UTF-8, with `pack:` at the start of a line.",
		}
	}
	return draft, nil
}

// add puts the text in the file in one step, unless the author has written there since configIn.
func (f configFile) add(text []byte) error {
	now, err := configIn(filepath.Dir(f.path))
	if err != nil {
		return err
	}
	if now.path != f.path || !bytes.Equal(now.before, f.before) {
		return &report.InputError{File: now.path, Message: "the file changed while init ran", Fix: "run init again."}
	}
	if err := fsx.Replace(f.path, f.with(text)); err != nil {
		return fmt.Errorf("cannot write the config: %w", err)
	}
	return nil
}

// forgetDraftLines takes the place from each finding that lies in the draft, which the author will never see.
func (f configFile) forgetDraftLines(result *report.Report) {
	linesBefore := len(slices.Collect(bytes.Lines(f.before)))
	for _, p := range result.Packages {
		for i, finding := range p.Findings {
			inFile := fsx.Real(filepath.Join(p.Dir, finding.File)) == fsx.Real(f.path)
			if inFile && finding.Line > linesBefore {
				finding.File, finding.Line, finding.Source = "", 0, ""
				p.Findings[i] = finding
			}
		}
	}
}
