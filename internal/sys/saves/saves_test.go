package saves

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/sys/fsx"
)

type checkout struct {
	*Files
	t   *testing.T
	dir string
}

func watched(t *testing.T, names ...string) checkout {
	t.Helper()
	files, err := New(func(path string, _ fs.FileInfo) bool { return filepath.Base(path) == "report.json" })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(files.Close)
	c := checkout{files, t, fsx.Real(t.TempDir())}
	c.write("first", names...)
	if err := files.Watch(c.dir); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c checkout) write(text string, names ...string) {
	c.t.Helper()
	for _, name := range names {
		if err := fsx.WriteFile(filepath.Join(c.dir, name), []byte(text), 0o644); err != nil {
			c.t.Fatal(err)
		}
	}
}

func (c checkout) expect(want string) {
	c.t.Helper()
	saved, err := c.Next(c.t.Context())
	if got := filepath.ToSlash(strings.ReplaceAll(strings.Join(saved, " "), c.dir+string(filepath.Separator), "")); got != want || err != nil {
		c.t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestSaves(t *testing.T) {
	c := watched(t, "a.ts", "b.ts", "notes.txt")
	c.Ignore("owner", []string{filepath.Join(c.dir, "notes.txt")})
	c.write("second", "a.ts", "notes.txt", "report.json", ".a.ts.swp", "a.ts~", "node_modules/x/index.js", ".git/index")
	c.expect("a.ts")
	c.write("second", "new/deep/c.ts")
	c.expect("new/deep/c.ts")
	c.write("the third", "new/deep/c.ts")
	c.expect("new/deep/c.ts")
	if err := os.Remove(filepath.Join(c.dir, "b.ts")); err != nil {
		t.Fatal(err)
	}
	c.expect("b.ts")
}

func TestABuildIsToldFromASaveDuringIt(t *testing.T) {
	c, packed := watched(t, "package.json", "src/a.ts", "src/version.ts", "dist/a.js", "early.ts"), checkout{t: t, dir: t.TempDir()}
	build := func(stamp string, saved ...string) {
		c.Build(c.dir, func() string {
			c.write("first", "package.json") // rewritten, and put back
			c.write(stamp, append(saved, "dist/a.js", "stats.json", "src/version.ts")...)
			packed.write(stamp, "dist/a.js")
			return packed.dir
		})
	}
	c.write("just before", "early.ts")
	build("stamp one", "src/a.ts")
	c.expect("early.ts src/a.ts src/version.ts")
	build("the stamp two")
	c.write("the last", "src/a.ts")
	c.expect("src/a.ts")
}
