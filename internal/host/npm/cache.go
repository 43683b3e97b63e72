package npm

import (
	"crypto/sha1" //nolint:gosec // the checksum of a line in npm's index
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// A Cache is the folder of one of npm's download caches. It holds files by their
// integrity, such as sha512-…, and an index of what each address last gave.
type Cache string

const (
	integrityPrefix = "sha512-"
	requestPrefix   = "make-fetch-happen:request-cache:"
)

// path spreads digests over two levels of folders, as npm does.
func (c Cache) path(kind string, digest []byte) string {
	name := hex.EncodeToString(digest)
	return filepath.Join(string(c), "_cacache", kind, name[:2], name[2:4], name[4:])
}

func (c Cache) contentPath(digest []byte) string { return c.path("content-v2/sha512", digest) }

func (c Cache) indexOf(address string) (key, file string) {
	key = requestPrefix + redact(address)
	digest := sha256.Sum256([]byte(key))
	return key, c.path("index-v5", digest[:])
}

// Open returns the file with an integrity. The error wraps fs.ErrNotExist if it is absent or damaged.
func (c Cache) Open(integrity string) (*os.File, error) {
	_, encoded, _ := strings.Cut(integrity, integrityPrefix)
	encoded, _, _ = strings.Cut(encoded, " ") // other digests may follow
	digest, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(digest) != sha512.Size {
		return nil, fs.ErrNotExist
	}
	file, err := os.Open(c.contentPath(digest))
	if err != nil {
		return nil, fs.ErrNotExist
	}
	hash := sha512.New()
	_, err = io.Copy(hash, file)
	if _, errSeek := file.Seek(0, io.SeekStart); err != nil || errSeek != nil || string(hash.Sum(nil)) != string(digest) {
		return nil, errors.Join(fs.ErrNotExist, file.Close())
	}
	return file, nil
}

// Last returns the integrity of what an address last gave, or "".
func (c Cache) Last(address string) (integrity string) {
	key, file := c.indexOf(address)
	index, _ := os.ReadFile(file)
	for line := range strings.Lines(string(index)) {
		_, text, _ := strings.Cut(line, "\t")
		// Only an answer other than 200, such as a redirect, has a status.
		if entry := gjson.Parse(text); entry.Get("key").Str == key && !entry.Get("metadata.status").Exists() {
			integrity = entry.Get("integrity").Str
		}
	}
	return integrity
}

// Add keeps what an address gave, and returns its integrity.
func (c Cache) Add(address string, body io.Reader) (string, error) {
	digest, size, err := c.addContent(body)
	integrity := integrityPrefix + base64.StdEncoding.EncodeToString(digest)
	if err == nil && c.Last(address) != integrity {
		err = c.addEntry(address, integrity, size)
	}
	return integrity, explainCacheWrite(err)
}

func (c Cache) addContent(body io.Reader) (digest []byte, size int64, err error) {
	drafts := filepath.Join(string(c), "_cacache", "tmp")
	if err := os.MkdirAll(drafts, 0o755); err != nil {
		return nil, 0, err
	}
	draft, err := os.CreateTemp(drafts, "piverify")
	if err != nil {
		return nil, 0, err
	}
	defer os.Remove(draft.Name())
	hash := sha512.New()
	size, err = io.Copy(io.MultiWriter(draft, hash), body)
	if err = errors.Join(err, draft.Chmod(0o644), draft.Close()); err != nil {
		return nil, 0, err
	}
	path := c.contentPath(hash.Sum(nil))
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, 0, err
	}
	return hash.Sum(nil), size, os.Rename(draft.Name(), path)
}

// addEntry gives the answer no lifetime, so npm asks again unless it is told to prefer its cache.
func (c Cache) addEntry(address, integrity string, size int64) error {
	type object = map[string]any
	key, path := c.indexOf(address)
	now := time.Now().UnixMilli()
	entry, _ := json.Marshal(object{"key": key, "integrity": integrity, "time": now, "size": size, "metadata": object{
		"time": now, "url": redact(address), "reqHeaders": object{}, "resHeaders": object{}, "options": object{"compress": true},
	}})
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	index, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(index, "\n%x\t%s", sha1.Sum(entry), entry) //nolint:gosec // npm's format
	return errors.Join(err, index.Close())
}

func explainCacheWrite(err error) error {
	if _, onDisk := errors.AsType[*fs.PathError](err); onDisk {
		return fmt.Errorf("cannot write to npm's cache (%w): check the disk and that folder, then run again", err)
	}
	return err
}
