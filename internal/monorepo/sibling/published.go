package sibling

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/monorepo/workspace"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/pack"
)

// A publishedCopy is what the registry has under a sibling's exact version.
type publishedCopy struct {
	manifest *pack.Manifest
	// differences has a line for each file that the packed copy adds, drops or changes.
	differences []string
}

// IsPublished reports whether the registry that `npm publish` would send the
// tarball to has its version already. Offline, it says no.
func (r *Resolver) IsPublished(ctx context.Context, m *workspace.Member, tarball *pack.Tarball) (bool, error) {
	if r.Offline {
		return false, nil
	}
	settings, _, err := r.Open(ctx, m)
	if err != nil {
		return false, err
	}
	packument, err := settings.ForPublishing(tarball.Manifest.Raw).PackumentOf(ctx, tarball.Manifest.Raw)
	if errors.Is(err, npm.ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	_, found := packument.Versions[npm.Published(tarball.Manifest.Version)]
	return found, nil
}

// published returns nil when the registry lacks the packed version.
func (r *Resolver) published(ctx context.Context, m *workspace.Member, local *pack.Tarball) (*publishedCopy, error) {
	return r.copies.Get(ctx, m, func() (*publishedCopy, error) {
		packument, err := r.packument(ctx, m, local.Manifest)
		if err != nil {
			return nil, err
		}
		version, found := packument.Versions[npm.Published(local.Manifest.Version)]
		switch {
		case !found:
			return nil, nil
		case slices.Contains(strings.Fields(version.Integrity), local.Integrity):
			return &publishedCopy{manifest: local.Manifest}, nil
		}
		// Other bytes prove nothing: each packer and each zlib writes its own.
		return r.compare(ctx, m, local, version.Version)
	})
}

func (r *Resolver) compare(ctx context.Context, m *workspace.Member, local *pack.Tarball, version string) (*publishedCopy, error) {
	settings, scratch, err := r.Open(ctx, m)
	if err != nil {
		return nil, err
	}
	defer func() { _ = fsx.RemoveAll(scratch) }()
	archive := filepath.Join(scratch, "download.tgz")
	if err := settings.Download(ctx, local.Manifest.Name, version, archive); err != nil {
		return nil, err
	}
	theirs, _, err := pack.File(ctx, archive, pack.Options{Scratch: scratch})
	if theirs == nil {
		return nil, errors.Join(ctx.Err(), fmt.Errorf("the registry's tarball of version %s cannot be read: %v", version, err)) //nolint:errorlint // Wrapped, it would pass for a mistake on the command line.
	}
	differences, err := differences(theirs, local)
	return &publishedCopy{manifest: theirs.Manifest, differences: differences}, err
}

func differences(published, local *pack.Tarball) ([]string, error) {
	var lines []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(published.Files, local.Files)))) {
		_, was := slices.BinarySearch(published.Files, name)
		_, is := slices.BinarySearch(local.Files, name)
		switch {
		case !was:
			lines = append(lines, "added    "+name)
		case !is:
			lines = append(lines, "removed  "+name)
		default:
			same, err := sameFile(published, local, name)
			if err != nil {
				return nil, err
			}
			if !same {
				lines = append(lines, "changed  "+name)
			}
		}
	}
	return lines, nil
}

func sameFile(a, b *pack.Tarball, name string) (bool, error) {
	if name == "package.json" {
		return reflect.DeepEqual(forUsers(a.Manifest), forUsers(b.Manifest)), nil
	}
	first, errFirst := digest(filepath.Join(a.Dir, filepath.FromSlash(name)))
	second, errSecond := digest(filepath.Join(b.Dir, filepath.FromSlash(name)))
	return bytes.Equal(first, second), errors.Join(errFirst, errSecond)
}

// forUsers leaves out of a manifest what no install reads, and what publishing tools add or drop.
func forUsers(manifest *pack.Manifest) map[string]any {
	var fields, scripts map[string]any
	_ = json.Unmarshal(manifest.Raw, &fields) // it parsed when it was read
	for _, key := range []string{"devDependencies", "gitHead", "packageManager", "publishConfig", "pnpm"} {
		delete(fields, key)
	}
	scripts, _ = fields["scripts"].(map[string]any)
	fields["scripts"] = []any{scripts["preinstall"], scripts["install"], scripts["postinstall"]}
	return fields
}

func digest(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return hash.Sum(nil), err
}

// packument returns what the registry has under the member's name, which may be nothing.
func (r *Resolver) packument(ctx context.Context, m *workspace.Member, manifest *pack.Manifest) (*npm.Packument, error) {
	return r.packuments.Get(ctx, m, func() (*npm.Packument, error) {
		if r.Offline {
			return &npm.Packument{}, nil
		}
		settings, _, err := r.Open(ctx, m)
		if err != nil {
			return nil, err
		}
		packument, err := settings.PackumentOf(ctx, manifest.Raw)
		if errors.Is(err, npm.ErrNotFound) || manifest.Private && errors.Is(err, npm.ErrHidden) {
			return &npm.Packument{}, nil
		}
		return packument, err
	})
}

// SameFiles reports whether users get the same from two tarballs. A file that cannot be read counts as different.
func SameFiles(a, b *pack.Tarball) bool {
	found, err := differences(a, b)
	return err == nil && len(found) == 0 && a.Manifest.Version == b.Manifest.Version
}
