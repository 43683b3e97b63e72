package pack

import (
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/sys/untar"
	"github.com/piverify/piverify/report"
)

// errNotPackage marks an archive that npm could not install. Whose fault that is depends on who made it.
var errNotPackage = errors.New("is not an npm package's tarball")

// File reads a ready tarball. It works on a copy, so the bytes that are
// verified stay the bytes that were hashed.
func File(ctx context.Context, path string, options Options) (*Tarball, []report.Finding, error) {
	if err := checkRegular(path); err != nil {
		return nil, nil, err
	}
	tarball, findings, err := adopt(ctx, path, path, options)
	return tarball, findings, asMistake(err)
}

const fileFix = "name a file that `npm pack` wrote."

func checkRegular(path string) error {
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || (err == nil && !info.Mode().IsRegular()) {
		return &report.InputError{Message: "there is no file " + path, Fix: fileFix}
	}
	return nil
}

// asMistake blames the caller for naming a file that is no package.
func asMistake(err error) error {
	if errors.Is(err, errNotPackage) {
		return &report.InputError{Message: err.Error(), Fix: fileFix}
	}
	return err
}

// adopt copies the archive at source into the scratch folder, unpacks it and
// reads its manifest. Messages call it label.
func adopt(ctx context.Context, source, label string, options Options) (*Tarball, []report.Finding, error) {
	t := &Tarball{Path: filepath.Join(options.Scratch, "package.tgz"), Dir: filepath.Join(options.Scratch, "package")}
	err := t.copyFrom(source)
	if err == nil {
		err = t.unpack(ctx)
	}
	if err != nil {
		return nil, nil, describe(label, err)
	}
	if _, found := slices.BinarySearch(t.Files, manifestFile); !found {
		return nil, nil, lacksManifest(label)
	}
	manifest, findings, err := ReadManifest(t.Dir)
	if manifest != nil {
		findings = manifest.identityFaults()
	}
	if err != nil || len(findings) > 0 {
		return nil, findings, err
	}
	t.Manifest = manifest
	return t, nil, nil
}

func describe(label string, err error) error {
	var format *untar.FormatError
	var limit *untar.LimitError
	switch {
	case errors.As(err, &format):
		return fmt.Errorf("%s %w: it is damaged or in another format (%w)", label, errNotPackage, err)
	case errors.As(err, &limit):
		return fmt.Errorf("%s is past piverify's limits: %w; leave out what users do not need, with \"files\" in package.json", label, err)
	case diskTrouble.MatchString(err.Error()):
		return fmt.Errorf("cannot unpack %s: %w; %s", label, err, diskFix)
	}
	return fmt.Errorf("cannot read %s: %w", label, err)
}

func (t *Tarball) copyFrom(source string) error {
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = from.Close() }()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	if info.Size() > MaxTarballSize {
		return &untar.LimitError{What: fmt.Sprintf("%d MiB of packed data", MaxTarballSize>>20)}
	}
	if err := os.MkdirAll(t.Dir, 0o755); err != nil {
		return err
	}
	to, err := os.Create(t.Path)
	if err != nil {
		return err
	}
	hash := sha512.New()
	t.Size, err = io.Copy(io.MultiWriter(to, hash), io.LimitReader(from, MaxTarballSize))
	t.Integrity = "sha512-" + base64.StdEncoding.EncodeToString(hash.Sum(nil))
	return errors.Join(err, to.Close())
}

func (t *Tarball) unpack(ctx context.Context) error {
	archive, err := os.Open(t.Path)
	if err != nil {
		return err
	}
	defer func() { _ = archive.Close() }()
	contents, err := untar.Extract(ctx, archive, t.Dir, untar.Limits{Bytes: MaxUnpackedSize, Entries: MaxFiles})
	t.Files = contents.Files
	if len(contents.Ignored) > 0 {
		t.Notes = append(t.Notes, "npm installs no link, device or path outside the package, so users will not get: "+
			strings.Join(contents.Ignored, ", "))
	}
	return err
}

// IsArchive reports whether npm would take a file of this name for a tarball.
func IsArchive(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, ".tgz") || strings.HasSuffix(name, ".tar.gz") || strings.HasSuffix(name, ".tar")
}
