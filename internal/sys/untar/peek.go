package untar

import (
	"archive/tar"
	"errors"
	"io"
	"slices"
)

// maxPeeked is how much of one file Peek returns.
const maxPeeked = 4 << 20

// Peek returns the start of each named file that an archive has, and writes nothing.
func Peek(archive io.Reader, names ...string) (map[string][]byte, error) {
	plain, err := decompress(archive)
	if err != nil {
		return nil, &FormatError{err}
	}
	found := map[string][]byte{}
	for entries := tar.NewReader(plain); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return found, nil
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return nil, asFormatError(err)
		}
		if name, _ := stripTopFolder(header.Name); header.Typeflag == tar.TypeReg && slices.Contains(names, name) {
			if found[name], err = io.ReadAll(io.LimitReader(entries, maxPeeked)); err != nil {
				return nil, asFormatError(err)
			}
		}
	}
}
