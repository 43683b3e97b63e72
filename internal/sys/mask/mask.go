// Package mask hides secret values in text and in files.
package mask

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/jsonx"
)

const (
	// minSecretLength is the length below which a value, such as "1" or "true", is no
	// secret, and hiding it would only garble the text around it.
	minSecretLength = 6
	// maxRewrittenFile is the size above which a file with a secret is removed rather than rewritten.
	maxRewrittenFile = 16 << 20
)

// A Set is a growing set of secrets. The zero value is ready, and safe for concurrent use.
type Set struct {
	mu       sync.RWMutex
	forms    []string
	replacer *strings.Replacer
}

// Add adds secrets, with the forms that they take in JSON, URLs and base64.
func (s *Set) Add(secrets ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, secret := range secrets {
		s.forms = append(s.forms, formsOf(secret)...)
	}
	if len(s.forms) == 0 {
		return
	}
	// Longest first, so that a secret which starts with another is hidden whole.
	slices.SortFunc(s.forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	s.forms = slices.Compact(s.forms)
	pairs := make([]string, 0, 2*len(s.forms))
	for _, form := range s.forms {
		pairs = append(pairs, form, "***")
	}
	s.replacer = strings.NewReplacer(pairs...)
}

func formsOf(secret string) []string {
	if len(secret) < minSecretLength {
		return nil
	}
	quoted := jsonx.String(secret)
	escaped, _ := json.Marshal(secret)
	forms := []string{
		secret,
		quoted[1 : len(quoted)-1],
		string(escaped[1 : len(escaped)-1]),
		url.QueryEscape(secret),
		base64.RawStdEncoding.EncodeToString([]byte(secret)),
	}
	// An excerpt may hold only some lines of a key.
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= minSecretLength {
			forms = append(forms, line)
		}
	}
	return forms
}

func (s *Set) current() *strings.Replacer {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.replacer
}

// Text returns text with each secret replaced by three stars.
func (s *Set) Text(text string) string {
	if replacer := s.current(); replacer != nil {
		return replacer.Replace(text)
	}
	return text
}

// Tree masks every regular file at or below root. It follows no symlink.
func (s *Set) Tree(root string) error {
	if s.current() == nil {
		return nil
	}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		case entry.IsDir() && info.Mode().Perm()&0o700 != 0o700:
			return os.Chmod(path, info.Mode().Perm()|0o700)
		case !entry.Type().IsRegular():
			return nil
		case info.Size() > maxRewrittenFile:
			return s.removeIfSecret(path)
		}
		data, err := os.ReadFile(path)
		if masked := s.Text(string(data)); err == nil && masked != string(data) {
			return fsx.WriteFile(path, []byte(masked), info.Mode().Perm())
		}
		return err
	})
}

// removeIfSecret removes a file that holds a secret. It reads in overlapping windows, so the size does not matter.
func (s *Set) removeIfSecret(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	const step, overlap = 1 << 20, 64 << 10
	window := make([]byte, step+overlap)
	for offset := int64(0); ; offset += step {
		n, _ := file.ReadAt(window, offset)
		if n == 0 {
			return file.Close()
		}
		if text := string(window[:n]); s.Text(text) != text {
			_ = file.Close()
			return os.Remove(path)
		}
	}
}
