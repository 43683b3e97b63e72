package pipeline

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/piverify/piverify/internal/config"
	"github.com/piverify/piverify/pack"
)

// Inputs returns the files and folders that Run would read, as far as the options and the configs are right.
func Inputs(options Options) []string {
	v := newVerifier(options)
	_ = v.makeJobs() // Run reports any mistake.
	return v.inputs()
}

// inputs returns paths that no output may replace. Some are versions or specs, which name no file.
func (v *verifier) inputs() []string {
	paths := slices.Concat(v.Targets, v.Pi, []string{v.Config, v.Node, v.Known})
	if len(v.Targets) == 0 {
		paths = append(paths, ".")
	}
	if config.IsPath(v.Baseline) {
		paths = append(paths, v.Baseline)
	}
	for _, j := range v.jobs {
		paths = append(paths, j.member.Dir, j.member.Root())
		paths = slices.Concat(paths, configFiles("", j.member, j.config), j.config.Sandbox.Read, j.readyTarballs())
		if config.IsPath(j.config.Baseline) {
			paths = append(paths, j.config.Baseline)
		}
	}
	return paths
}

// readyTarballs returns the tarballs in a pack.dir that no command fills.
func (p *packing) readyTarballs() (paths []string) {
	if p.config.Pack.Dir == "" || p.config.Pack.Command != "" {
		return nil
	}
	dir := packFolder(p.member, p.config)
	entries, _ := os.ReadDir(dir) // Packing reports a folder that is absent.
	for _, entry := range entries {
		if pack.IsArchive(entry.Name()) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}
