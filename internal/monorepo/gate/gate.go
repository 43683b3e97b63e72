// Package gate writes verified tarballs to a folder, with the order in which to
// publish them, so that a release ships the bytes that were tested.
package gate

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
)

// ListFile is the name of the list in the folder.
const ListFile = "publish-order.json"

// A list is the content of ListFile.
type list struct {
	SchemaVersion int     `json:"schemaVersion"`
	Packages      []entry `json:"packages"`
}

type entry struct {
	Name      string `json:"name"`
	Version   string `json:"version"`
	File      string `json:"file"`
	Integrity string `json:"integrity"`
	Verified  bool   `json:"verified"`
	Publish   bool   `json:"publish"`
	Reason    string `json:"reason,omitempty"`
	Tag       string `json:"tag,omitempty"`
}

// A Release is one tarball to write.
type Release struct {
	Tarball *pack.Tarball
	// Verified is false for a sibling that is there only because a verified package needs it.
	Verified bool
	// Published says that the registry has this version already.
	Published bool
}

// Clear removes what an earlier run wrote to dir, so that a run that fails
// leaves nothing to publish. It spares other files, and the files in keep.
func Clear(dir string, keep []string) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return &report.InputError{Message: "--out " + dir + " is a file", Fix: "name a folder for the verified tarballs."}
	}
	path := filepath.Join(dir, ListFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("cannot use --out %s: %w", dir, err)
	}
	var earlier list
	if json.Unmarshal(data, &earlier) != nil || earlier.SchemaVersion == 0 || earlier.Packages == nil {
		return &report.InputError{File: path, Message: "piverify did not write this file, and --out would replace it", Fix: "move it, or name another folder."}
	}
	if err := remove(dir, earlier.Packages, keep); err != nil {
		return fmt.Errorf("cannot clear --out %s: %w", dir, err)
	}
	return os.Remove(path)
}

func remove(dir string, entries []entry, keep []string) error {
	for _, e := range entries {
		path := filepath.Join(dir, filepath.Base(e.File))
		if !pack.IsArchive(path) || slices.ContainsFunc(keep, func(kept string) bool { return fsx.Real(kept) == fsx.Real(path) }) {
			continue
		}
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Write copies the releases into dir, each after those that it depends on. The
// list comes last, so a folder that has one is complete.
func Write(dir string, releases []Release) (err error) {
	written := list{SchemaVersion: 1, Packages: []entry{}}
	var created []entry
	defer func() {
		if err != nil {
			err = errors.Join(fmt.Errorf("cannot write to --out %s: %w", dir, err), remove(dir, created, nil))
		}
	}()
	for _, r := range inPublishOrder(releases) {
		e := r.entry(written.Packages)
		path := filepath.Join(dir, e.File)
		if !fsx.Exists(path) {
			created = append(created, e)
		}
		if err := copyFile(r.Tarball.Path, path); err != nil {
			return err
		}
		written.Packages = append(written.Packages, e)
	}
	data, err := json.MarshalIndent(written, "", "  ")
	if err != nil {
		return err
	}
	return fsx.WriteFile(filepath.Join(dir, ListFile), append(data, '\n'), 0o644)
}

// inPublishOrder goes by the packed manifests, which a ready tarball has too.
func inPublishOrder(releases []Release) []Release {
	var order []Release
	seen := map[Release]bool{}
	var visit func(Release)
	visit = func(r Release) {
		if seen[r] {
			return
		}
		seen[r] = true
		m := r.Tarball.Manifest
		for _, other := range releases {
			if name := other.Tarball.Manifest.Name; m.Dependencies[name]+m.OptionalDependencies[name]+m.PeerDependencies[name] != "" {
				visit(other)
			}
		}
		order = append(order, r)
	}
	for _, r := range releases {
		visit(r)
	}
	return order
}

func (r Release) entry(earlier []entry) entry {
	m := r.Tarball.Manifest
	e := entry{Name: m.Name, Version: m.Version, File: m.FileName(), Integrity: r.Tarball.Integrity, Verified: r.Verified, Tag: distTag(m)}
	// npm gives @a/b and a-b one file name.
	if slices.ContainsFunc(earlier, func(other entry) bool { return strings.EqualFold(other.File, e.File) }) {
		e.File = fmt.Sprintf("%d-%s", len(earlier)+1, e.File)
	}
	switch {
	case m.Private:
		e.Reason = "private"
	case r.Published:
		e.Reason = "already published"
	}
	e.Publish = e.Reason == ""
	return e
}

// prereleaseWord matches a version such as 1.0.0-beta.1. A single letter will not do: npm refuses a tag such as x, which reads as a range.
var prereleaseWord = regexp.MustCompile(`^[^-+]*-([A-Za-z]{2,})`)

// distTag returns the value for `npm publish --tag`, without which npm refuses a prerelease.
// A stable version gets none of ours, so that npm still refuses to move "latest" backwards.
func distTag(m *pack.Manifest) string {
	version, _, _ := strings.Cut(m.Version, "+")
	if tag := gjson.GetBytes(m.Raw, "publishConfig.tag").Str; tag != "" || !strings.Contains(version, "-") {
		return tag
	}
	if word := prereleaseWord.FindStringSubmatch(version); word != nil && word[1] != "latest" {
		return word[1]
	}
	return "next"
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	return fsx.WriteWith(to, 0o644, func(w io.Writer) error {
		_, err := io.Copy(w, source)
		return err
	})
}
