// Package untar unpacks a package's tarball as npm does, in constant memory and
// within limits, and writes nothing but plain files and folders below its root.
package untar

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const (
	// maxNameBytes bounds the memory that the list of files can take.
	maxNameBytes = 16 << 20
	// maxIgnored bounds the list of entries that were left out.
	maxIgnored = 10
)

// Limits bound what an archive may expand to.
type Limits struct {
	Bytes   int64
	Entries int
}

// A LimitError says which limit an archive passed.
type LimitError struct{ What string }

func (e *LimitError) Error() string { return "it has more than " + e.What }

// A FormatError says that the input is no whole tar archive.
type FormatError struct{ Err error }

func (e *FormatError) Error() string { return e.Err.Error() }
func (e *FormatError) Unwrap() error { return e.Err }

// Contents is what an archive held.
type Contents struct {
	// Files are sorted, use slashes, and lack the archive's top folder.
	Files []string
	// Ignored names the first few entries that npm would not install: links,
	// devices, and paths that leave the package or cannot be created.
	Ignored []string
}

// Extract unpacks a tar archive, gzipped or not, into the existing folder dir.
func Extract(ctx context.Context, archive io.Reader, dir string, limits Limits) (Contents, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Contents{}, err
	}
	defer func() { _ = root.Close() }()
	plain, err := decompress(archive)
	if err != nil {
		return Contents{}, &FormatError{err}
	}
	x := extraction{root: root, limits: limits, files: map[string]bool{}, buffer: make([]byte, 64<<10)}
	if err := x.extractAll(&limitedReader{ctx: ctx, from: plain, limit: limits.Bytes}); err != nil {
		return Contents{}, err
	}
	return Contents{Files: slices.Sorted(maps.Keys(x.files)), Ignored: x.ignored}, nil
}

func tooLarge(limit int64) error {
	return &LimitError{fmt.Sprintf("%d MiB of unpacked data", limit>>20)}
}

type extraction struct {
	root          *os.Root
	limits        Limits
	files         map[string]bool
	ignored       []string
	buffer        []byte
	entries       int
	nameBytes     int
	declaredBytes int64
}

func (x *extraction) extractAll(stream io.Reader) error {
	entries := tar.NewReader(stream)
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			// The checksum follows the data.
			if _, err = io.Copy(io.Discard, stream); err == nil {
				return nil
			}
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return asFormatError(err)
		}
		if err := x.checkLimits(header); err != nil {
			return err
		}
		if err := x.extractEntry(header, entries); err != nil {
			return err
		}
	}
}

// asFormatError blames the archive, unless the cause is a limit, a cancellation or the disk.
func asFormatError(err error) error {
	var limit *LimitError
	var disk *os.PathError
	if errors.As(err, &limit) || errors.As(err, &disk) ||
		errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return &FormatError{err}
}

// checkLimits refuses from the header alone, before any data is written. It also
// covers sparse files, whose holes are never read.
func (x *extraction) checkLimits(header *tar.Header) error {
	x.entries++
	x.nameBytes += len(header.Name)
	switch {
	case x.entries > x.limits.Entries:
		return &LimitError{fmt.Sprintf("%d files", x.limits.Entries)}
	case x.nameBytes > maxNameBytes:
		return &LimitError{fmt.Sprintf("%d MiB of file names", maxNameBytes>>20)}
	case header.Size > x.limits.Bytes-x.declaredBytes:
		return tooLarge(x.limits.Bytes)
	}
	x.declaredBytes += max(header.Size, 0)
	return nil
}

func (x *extraction) extractEntry(header *tar.Header, data io.Reader) error {
	if header.Typeflag == tar.TypeDir || header.Typeflag == tar.TypeXGlobalHeader {
		return nil // npm makes folders only for the files in them
	}
	name, inside := stripTopFolder(header.Name)
	if !inside || (header.Typeflag != tar.TypeReg && header.Typeflag != tar.TypeCont) {
		x.ignore(header.Name)
		return nil
	}
	file, err := x.create(name, header.Mode)
	if unusableName(err) {
		x.ignore(header.Name)
		return nil
	}
	if err != nil {
		return err
	}
	// Hiding the file's ReadFrom makes the copy use our one buffer.
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, data, x.buffer)
	if err = errors.Join(err, file.Close()); err != nil {
		return asFormatError(err)
	}
	x.files[name] = true
	return nil
}

// stripTopFolder removes the top folder, whatever it is called, and refuses what could leave the root.
func stripTopFolder(name string) (string, bool) {
	_, rest, nested := strings.Cut(name, "/")
	if !nested || slices.Contains(strings.Split(strings.ReplaceAll(rest, `\`, "/"), "/"), "..") {
		return "", false
	}
	rest = path.Clean(strings.TrimLeft(rest, "/"))
	return strings.Clone(rest), rest != "." && filepath.IsLocal(filepath.FromSlash(rest))
}

// create opens a file afresh: of two entries with one name, the later wins.
func (x *extraction) create(name string, mode int64) (*os.File, error) {
	if err := x.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return nil, err
	}
	return x.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644|os.FileMode(mode&0o111))
}

func unusableName(err error) bool {
	return slices.ContainsFunc(
		[]error{os.ErrExist, syscall.ENOTDIR, syscall.EISDIR, syscall.ENAMETOOLONG, syscall.EINVAL, syscall.EILSEQ},
		func(target error) bool { return errors.Is(err, target) })
}

func (x *extraction) ignore(name string) {
	if len(x.ignored) < maxIgnored {
		x.ignored = append(x.ignored, fmt.Sprintf("%.200s", name))
	}
}
