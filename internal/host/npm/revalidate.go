package npm

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// inMemory bounds how many packuments are held at once, since one can have tens of megabytes.
var inMemory = make(chan struct{}, 2)

// A SavedPackument is a file with a registry's last answer about a package: a line with its ETag, then the document.
type SavedPackument string

// Saved names the file for a package, in the form that an Accept header asks for. The file may not exist.
// It lies where `npm cache clean` removes it.
func (s *Settings) Saved(name, accept string) SavedPackument {
	key := sha256.Sum256([]byte(s.PackumentAddress(name) + "\n" + accept))
	return SavedPackument(filepath.Join(s.CacheDir, "_cacache", "piverify", fmt.Sprintf("%x", key[:16])))
}

// Revalidate brings the Saved file up to date. Unlike npm, it trusts no answer for any time.
func (s *Settings) Revalidate(ctx context.Context, name, accept string) error {
	saved, address := s.Saved(name, accept), s.PackumentAddress(name)
	header := http.Header{"Accept": {accept}}
	if etag := saved.etag(); etag != "" {
		header.Set("If-None-Match", etag)
	}
	response, err := s.Get(ctx, address, header)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusNotModified:
		return nil
	case http.StatusOK:
		return saved.replace(address, response)
	}
	if err = statusError(redact(address), response); errors.Is(err, ErrNotFound) {
		_ = os.Remove(string(saved)) // an offline run must not find what has been unpublished
	}
	return err
}

func (p SavedPackument) replace(address string, response *http.Response) error {
	draft := string(p) + "." + rand.Text()
	defer os.Remove(draft)
	err := fsx.WriteWith(draft, 0o600, func(w io.Writer) error {
		_, err := io.Copy(w, io.MultiReader(strings.NewReader(response.Header.Get("ETag")+"\n"), io.LimitReader(response.Body, maxPackument)))
		return err
	})
	if err == nil {
		err = SavedPackument(draft).Read(func(document []byte) error { return checkPackument(address, document) })
	}
	if err == nil {
		err = os.Rename(draft, string(p))
	}
	return explainCacheWrite(err)
}

func (p SavedPackument) etag() string {
	file, err := os.Open(string(p))
	if err != nil {
		return ""
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 256))
	if etag, _, found := bytes.Cut(head, []byte("\n")); found {
		return string(etag)
	}
	return ""
}

// Read lends the document to use. The error wraps fs.ErrNotExist when none is saved.
func (p SavedPackument) Read(use func(document []byte) error) error {
	inMemory <- struct{}{}
	defer func() { <-inMemory }()
	data, err := os.ReadFile(string(p))
	if err != nil {
		return err
	}
	_, document, _ := bytes.Cut(data, []byte("\n"))
	return use(document)
}
