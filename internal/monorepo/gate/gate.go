// Package gate writes verified tarballs to a folder, with the order in which to
// publish them, so that a release ships the bytes that were tested.
package gate

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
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

// Write copies the releases into dir, each after those that it depends on. The
// list comes last, so a folder that has one is complete. It changes none of the run's inputs.
func Write(dir string, releases []Release, inputs []string) (err error) {
	written := list{SchemaVersion: 1, Packages: []entry{}}
	releases = inPublishOrder(releases)
	for _, r := range releases {
		e := r.entry(written.Packages)
		if path := filepath.Join(dir, e.File); fsx.IsAmong(path, inputs) && !e.isAt(path) {
			return &report.InputError{
				Message: fmt.Sprintf("--out %s would replace %s, which this run reads", dir, path),
				Fix:     "raise the version, move that file, or name another folder.",
			}
		}
		written.Packages = append(written.Packages, e)
	}
	var created []string
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot write to --out %s: %w", dir, err)
			for _, path := range created {
				err = errors.Join(err, os.Remove(path))
			}
		}
	}()
	for i, e := range written.Packages {
		path := filepath.Join(dir, e.File)
		existed := fsx.Exists(path)
		if err := copyFile(releases[i].Tarball.Path, path); err != nil {
			return err
		}
		if !existed {
			created = append(created, path)
		}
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
