package inspect

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host"
	"github.com/piverify/piverify/internal/source/secrets"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/pack"
)

// Contents reads a tarball. The checkout is the folder that was packed, or "".
func Contents(tarball *pack.Tarball, checkout string) evidence.Contents {
	c := evidence.Contents{
		Manifest: evidence.Manifest(tarball.Manifest.Raw), Integrity: tarball.Integrity, Size: tarball.Size,
		FromGit: tarball.Commit != "", Publishing: tarball.Publishing, Files: tarball.Files, Secrets: packedSecrets(tarball),
		Text: map[string]string{}, Encodings: map[string]evidence.Encoding{}, Profile: host.OfPackage(tarball.Manifest.Raw, tarball.Files),
	}
	if c.Profile.LoadedByPi() {
		c.Layout = c.Manifest.Layout()
	}
	for _, file := range textFiles(tarball) {
		data, _ := os.ReadFile(filepath.Join(tarball.Dir, file)) // An unreadable file has no text to quote.
		text := fsx.Text(data)
		c.Text[file] = string(text)
		if bytes.HasPrefix(data, []byte("\ufeff")) {
			c.Encodings[file] = evidence.MarkedUTF8
		} else if !bytes.Equal(data, text) {
			c.Encodings[file] = evidence.UTF16
		}
	}
	if checkout != "" {
		c.Checkout = listTree(checkout)
	}
	return c
}

// Authored reads those of the author's files that exist. Their names are relative to dir.
func Authored(dir string, files ...string) map[string]string {
	texts := map[string]string{}
	for _, file := range files {
		if data, err := os.ReadFile(filepath.Join(dir, file)); err == nil {
			texts[file] = string(fsx.Text(data))
		}
	}
	return texts
}

// The text of every package is held until the verdict, so it is bounded.
const (
	maxFileText    = 2 << 20
	maxPackageText = 12 << 20
)

var textName = regexp.MustCompile(`(?i)\.([cm]?[jt]sx?|md|markdown|json|\w*ignore)$|^readme$`)

// textFiles chooses the files to read: the package's own before bundled ones, and small before large.
func textFiles(tarball *pack.Tarball) []string {
	cost, size := map[string]int64{}, map[string]int64{}
	files := slices.DeleteFunc(slices.Clone(tarball.Files), func(file string) bool {
		info, err := os.Stat(filepath.Join(tarball.Dir, file))
		if err != nil || !textName.MatchString(file) || info.Size() > maxFileText {
			return true
		}
		if cost[file], size[file] = info.Size(), info.Size(); isBundled(file) {
			cost[file] += maxFileText
		}
		return false
	})
	slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(cost[a], cost[b]) })
	var total int64
	return slices.DeleteFunc(files, func(file string) bool {
		total += size[file]
		return total > maxPackageText
	})
}

func isBundled(file string) bool { return strings.Contains("/"+file, "/node_modules/") }

// packedSecrets scans the package's own files. A bundled dependency is public already.
func packedSecrets(tarball *pack.Tarball) (found []evidence.Secret) {
	var scanner secrets.Scanner
	for _, file := range slices.DeleteFunc(slices.Clone(tarball.Files), isBundled) {
		content, err := os.Open(filepath.Join(tarball.Dir, file))
		if err != nil {
			continue // A link to nowhere holds no secret.
		}
		if s, ok := scanner.Scan(file, content); ok {
			found = append(found, evidence.Secret{File: file, What: s.What, Masked: s.Masked, Line: s.Line, Doubtful: s.Doubtful, Values: s.Values})
		}
		content.Close()
	}
	return found
}
