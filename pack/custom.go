package pack

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/report"
)

// custom packs as the config says. A tarball that the command wrote comes
// first; otherwise the folder is a package to pack, or holds a ready tarball.
func (p packing) custom(ctx context.Context) (*Tarball, []report.Finding, error) {
	if p.Command == "" {
		return p.fromFolder(ctx)
	}
	label := "`" + p.Command + "`"
	before := p.archives()
	shell, args := proc.Shell(p.Command)
	findings, err := p.run(ctx, label, proc.Spec{Path: shell, Args: args, Dir: p.dir})

	after := p.archives()
	maps.DeleteFunc(after, func(path string, changed time.Time) bool { return changed.Equal(before[path]) })
	written := p.own(slices.Sorted(maps.Keys(after)))
	if len(written) == 1 && before[written[0]].IsZero() {
		// Only a file that the command made is ours to remove.
		defer func() { _ = os.Remove(written[0]) }()
	}
	switch {
	case findings != nil || err != nil:
		return nil, findings, err
	case len(written) == 1:
		return p.collect(ctx, written[0], label)
	case p.Folder != "":
		return p.fromFolder(ctx)
	}
	return nil, nil, &report.InputError{
		Message: fmt.Sprintf("pack.command %s wrote %d tarballs, and piverify needs one", label, len(written)),
		Fix:     "have it write one .tgz into $" + destinationVariable + ". If it only builds, set pack.dir to the folder to pack.",
	}
}

func (p packing) folder() string {
	if filepath.IsAbs(p.Folder) {
		return p.Folder
	}
	return filepath.Join(p.dir, filepath.FromSlash(p.Folder))
}

func (p packing) fromFolder(ctx context.Context) (*Tarball, []report.Finding, error) {
	folder := p.folder()
	if fsx.Exists(filepath.Join(folder, manifestFile)) {
		manifest, findings, err := ReadManifest(folder)
		if manifest != nil {
			findings = manifest.identityFaults()
		}
		for i := range findings {
			findings[i].File = filepath.ToSlash(filepath.Join(p.Folder, manifestFile))
		}
		if err != nil || len(findings) > 0 {
			return nil, findings, err
		}
		return p.withPacker(ctx, folder, manifest)
	}
	if ready := p.own(archivesIn(folder)); len(ready) == 1 {
		return p.collect(ctx, ready[0], "pack.dir")
	}
	return nil, nil, &report.InputError{
		Message: fmt.Sprintf("pack.dir %s holds neither a package.json nor a single tarball", folder),
		Fix:     "build it first, or set pack.command to the command that does.",
	}
}

// archives gives the time of change of each tarball in the places where a command is likely to write one.
func (p packing) archives() map[string]time.Time {
	places := []string{p.output, p.dir, p.folder()}
	entries, _ := os.ReadDir(p.dir)
	for _, entry := range entries {
		if entry.IsDir() {
			places = append(places, filepath.Join(p.dir, entry.Name()))
		}
	}
	times := map[string]time.Time{}
	for _, place := range places {
		for _, path := range archivesIn(place) {
			if info, err := os.Stat(path); err == nil {
				times[path] = info.ModTime()
			}
		}
	}
	return times
}

// own narrows several tarballs down to the one with this package's usual file name, if there is one.
func (p packing) own(paths []string) []string {
	usual := p.manifest.FileName()
	if i := slices.IndexFunc(paths, func(path string) bool { return filepath.Base(path) == usual }); i >= 0 {
		return paths[i : i+1]
	}
	return paths
}

// FileName returns the name that npm gives the package's tarball.
func (m *Manifest) FileName() string {
	return strings.NewReplacer("@", "", "/", "-").Replace(m.Name) + "-" + m.Version + ".tgz"
}
