package toolchain

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// A listing has a line for each file of a tree, with its size, checksum and
// name. It guards against accidents, such as a cache restored in part.
const listingSuffix = ".files"

// depth is how closely a tree is compared with its listing.
type depth int

const (
	sizes    depth = iota // the size of each file that can be loaded: on every use
	contents              // every byte: when a Pi does not start
)

// listTree writes a tree's listing beside it, and returns the listing's checksum.
func listTree(tree string) (uint32, error) {
	var listing []byte
	buffer := make([]byte, 64<<10)
	err := fs.WalkDir(os.DirFS(tree), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		// Links to files are followed, as programs and libraries are found through them.
		info, statErr := os.Stat(filepath.Join(tree, name))
		if statErr == nil && info.Mode().IsRegular() {
			var sum string
			sum, err = checksum(filepath.Join(tree, name), buffer)
			listing = fmt.Appendf(listing, "%d %s %s\n", info.Size(), sum, name)
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return crc32.ChecksumIEEE(listing), fsx.WriteFile(tree+listingSuffix, listing, 0o644)
}

// checkTree returns the first difference between a tree and its listing.
func checkTree(tree string, listingSum uint32, depth depth) error {
	listing, err := os.ReadFile(tree + listingSuffix)
	if err != nil || crc32.ChecksumIEEE(listing) != listingSum {
		return errors.New("its list of files has changed")
	}
	buffer := make([]byte, 64<<10)
	for line := range strings.Lines(string(listing)) {
		size, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		sum, name, _ := strings.Cut(rest, " ")
		if depth == sizes && !loadable(name) {
			continue
		}
		file := tree + "/" + name
		info, err := os.Stat(file)
		if err != nil {
			return fmt.Errorf("%s is missing", name)
		}
		same := strconv.FormatInt(info.Size(), 10) == size
		if same && depth == contents {
			actual, err := checksum(file, buffer)
			same = err == nil && actual == sum
		}
		if !same {
			return fmt.Errorf("%s has changed", name)
		}
	}
	return nil
}

// loadable leaves out sources, maps, headers and documents, which are most of
// the files. Pi's own declarations stay in, as its events are read from them.
func loadable(name string) bool {
	inert := slices.Contains([]string{".map", ".ts", ".mts", ".cts", ".md", ".h", ".html", ".txt"}, path.Ext(name))
	return !inert || path.Ext(name) != ".map" && strings.Contains(name, "/"+agentName+"/dist/")
}

func checksum(name string, buffer []byte) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := crc32.NewIEEE()
	// The wrapper hides the file's WriteTo, which would allocate a buffer for each file.
	_, err = io.CopyBuffer(sum, struct{ io.Reader }{file}, buffer)
	return strconv.FormatUint(uint64(sum.Sum32()), 16), err
}
