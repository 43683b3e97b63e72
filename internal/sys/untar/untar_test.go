package untar_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/piverify/piverify/internal/sys/untar"
)

var small = untar.Limits{Bytes: 1 << 20, Entries: 20}

type entry struct {
	name, text string
	kind       byte
}

func archive(t testing.TB, entries ...entry) []byte {
	t.Helper()
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, e := range entries {
		header := &tar.Header{Name: e.name, Typeflag: e.kind, Linkname: e.text}
		if e.kind == 0 {
			header = &tar.Header{Name: e.name, Typeflag: tar.TypeReg, Size: int64(len(e.text))}
		}
		if err := w.WriteHeader(header); err != nil {
			t.Fatal(err)
		}
		if _, err := io.WriteString(w, e.text[:header.Size]); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func zipped(t testing.TB, data []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := w.Write(data)
	if err = errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// extract unpacks into a nested folder and returns every file written, failing
// the test if one is outside that folder or is no plain file.
func extract(t *testing.T, data []byte) (untar.Contents, map[string]string, error) {
	t.Helper()
	outer := t.TempDir()
	root := filepath.Join(outer, "a", "root")
	if err := os.MkdirAll(root, 0o755); err != nil {
		t.Fatal(err)
	}
	contents, failure := untar.Extract(t.Context(), bytes.NewReader(data), root, small)
	written := map[string]string{}
	err := filepath.WalkDir(outer, func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() {
			return err
		}
		name, inside := strings.CutPrefix(path, root+string(filepath.Separator))
		if !inside || !d.Type().IsRegular() {
			t.Fatalf("wrote %s (%s)", path, d.Type())
		}
		text, err := os.ReadFile(path)
		written[filepath.ToSlash(name)] = string(text)
		return err
	})
	if err != nil && failure == nil && len(written) != len(contents.Files) {
		t.Skipf("the files are too deep to read back: %v", err)
	}
	return contents, written, failure
}

var hostile = []entry{
	{name: "package/ok", text: "ok"},
	{name: "package/../../out", text: "x"},
	{name: `package/..\..\out`, text: "x"},
	{name: "package/link", text: "..", kind: tar.TypeSymlink},
	{name: "package/link/through", text: "inside"},
	{name: "package/hard", text: "package/ok", kind: tar.TypeLink},
	{name: "package/device", kind: tar.TypeChar},
	{name: "package/pipe", kind: tar.TypeFifo},
	{name: "package/ok/below-a-file", text: "x"},
	{name: "beside-the-top-folder", text: "x"},
}

func TestExtract(t *testing.T) {
	one := archive(t, entry{name: "package/a", text: "1"})
	for name, tc := range map[string]struct {
		data    []byte
		want    map[string]string
		ignored int
	}{
		"gzip":                {data: zipped(t, one), want: map[string]string{"a": "1"}},
		"plain tar":           {data: one, want: map[string]string{"a": "1"}},
		"padding after gzip":  {data: append(zipped(t, one), make([]byte, 512)...), want: map[string]string{"a": "1"}},
		"a byte after gzip":   {data: append(zipped(t, one), '\n'), want: map[string]string{"a": "1"}},
		"any top folder":      {data: archive(t, entry{name: "demo/b/é c", text: "1"}, entry{name: "./d", text: "2"}), want: map[string]string{"b/é c": "1", "d": "2"}},
		"the later one wins":  {data: archive(t, entry{name: "package/a", text: "first"}, entry{name: "package/./a", text: "2"}), want: map[string]string{"a": "2"}},
		"absolute stays here": {data: archive(t, entry{name: "package//etc/a", text: "1"}), want: map[string]string{"etc/a": "1"}},
		"hostile":             {data: archive(t, hostile...), want: map[string]string{"ok": "ok", "link/through": "inside"}, ignored: 8},
	} {
		t.Run(name, func(t *testing.T) {
			contents, written, err := extract(t, tc.data)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(tc.want, written); diff != "" {
				t.Error(diff)
			}
			if len(contents.Files) != len(tc.want) || len(contents.Ignored) != tc.ignored {
				t.Errorf("contents = %q", contents)
			}
		})
	}
}

func TestDamagedArchives(t *testing.T) {
	whole := zipped(t, archive(t, entry{name: "package/a", text: strings.Repeat("text ", 999)}))
	badSum := bytes.Clone(whole)
	badSum[len(badSum)-6] ^= 1
	for name, data := range map[string][]byte{
		"cut short": whole[:len(whole)/2], "no checksum": whole[:len(whole)-4], "wrong checksum": badSum,
		"a web page": []byte("<html>Not found</html>"),
	} {
		var format *untar.FormatError
		if _, _, err := extract(t, data); !errors.As(err, &format) {
			t.Errorf("%s: error = %v", name, err)
		}
	}
}

func TestLimits(t *testing.T) {
	for want, data := range map[string][]byte{
		"20 files":                archive(t, slices.Repeat([]entry{{name: "package/a"}}, 21)...),
		"1 MiB of unpacked data":  archive(t, entry{name: "package/a", text: strings.Repeat("x", 1<<20+1)}),
		"1 MiB of unpacked data ": append(archive(t), make([]byte, 2<<20)...),
	} {
		var limit *untar.LimitError
		_, written, err := extract(t, zipped(t, data))
		if !errors.As(err, &limit) || limit.What != strings.TrimSpace(want) || written["a"] != "" {
			t.Errorf("error = %v, want the limit of %s before any data is written", err, want)
		}
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var format *untar.FormatError
	_, err := untar.Extract(ctx, bytes.NewReader(archive(t, hostile...)), t.TempDir(), small)
	if !errors.Is(err, context.Canceled) || errors.As(err, &format) {
		t.Errorf("error = %v", err)
	}
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { clear(p); return len(p), nil }

func TestMemoryIsFlat(t *testing.T) {
	const size = 200 << 20
	var head bytes.Buffer
	if err := tar.NewWriter(&head).WriteHeader(&tar.Header{Name: "package/big", Size: size}); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := untar.Extract(t.Context(), io.MultiReader(&head, io.LimitReader(zeros{}, size+1024)), dir, untar.Limits{Bytes: 1 << 30, Entries: 1})
	runtime.ReadMemStats(&after)
	if err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(filepath.Join(dir, "big")); err != nil || info.Size() != size {
		t.Errorf("unpacked %v, %v", info, err)
	}
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 2<<20 {
		t.Errorf("allocated %d bytes in all", allocated)
	}
}

func FuzzExtract(f *testing.F) {
	f.Add(archive(f, hostile...))
	f.Add(zipped(f, archive(f, hostile...)))
	f.Add(archive(f, entry{name: "package/" + strings.Repeat("é/", 80) + "a", text: "1"}))
	f.Fuzz(func(t *testing.T, data []byte) {
		contents, written, err := extract(t, data)
		var names []string
		size := 0
		for name, text := range written {
			names, size = append(names, name), size+len(text)
		}
		if int64(size) > small.Bytes || len(names) > small.Entries {
			t.Errorf("wrote %d bytes in %d files", size, len(names))
		}
		slices.Sort(names)
		if diff := cmp.Diff(names, contents.Files, cmpopts.EquateEmpty()); err == nil && diff != "" {
			t.Errorf("the list differs from the disk:\n%s", diff)
		}
	})
}
