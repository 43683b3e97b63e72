package toolchain

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// unpack extracts one of Node's archives into tree, without its top folder.
// Unlike a package's tarball, these need their symlinks; os.Root keeps every write inside.
func unpack(archive, tree string) error {
	root, err := os.OpenRoot(tree)
	if err != nil {
		return err
	}
	defer root.Close()
	if strings.HasSuffix(archive, ".zip") {
		return unpackZip(archive, root)
	}
	return unpackTar(archive, root)
}

func unpackTar(archive string, root *os.Root) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	stream, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	for entries := tar.NewReader(stream); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := place(root, header.Name, header.FileInfo().Mode(), header.Linkname, entries); err != nil {
			return err
		}
	}
}

func unpackZip(archive string, root *os.Root) error {
	entries, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer entries.Close()
	for _, file := range entries.File {
		content, err := file.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(place(root, file.Name, file.Mode(), "", content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

// place writes one file or link of an archive.
func place(root *os.Root, name string, mode fs.FileMode, link string, content io.Reader) error {
	_, name, _ = strings.Cut(strings.TrimPrefix(name, "./"), "/")
	if name == "" || mode.IsDir() {
		return nil
	}
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	if mode&fs.ModeSymlink != 0 {
		return root.Symlink(link, name)
	}
	if link != "" {
		_, original, _ := strings.Cut(strings.TrimPrefix(link, "./"), "/")
		return root.Link(original, name)
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode.Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
