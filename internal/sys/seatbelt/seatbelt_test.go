//go:build unix

package seatbelt

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/sys/fsx"
)

func TestProfiles(t *testing.T) {
	// As on a Mac, tmp is a link into private.
	root := fsx.Real(t.TempDir())
	if err := os.MkdirAll(root+"/private/tmp", 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("private/tmp", root+"/tmp"); err != nil {
		t.Fatal(err)
	}
	for name, profile := range map[string]Profile{
		"tour": {
			Hidden: []string{root + "/Users/ada", root + "/tmp/piverify"}, Read: []string{root + "/Users/ada/node", ""},
			Write: []string{root + `/tmp/piverify/it's "odd")`}, Terminal: root + "/dev/ttys004", Ports: []string{"5001", "5000", "5001"},
		},
		"grants": {Write: []string{root + "/tmp/h1"}, Outside: true, Ports: []string{"5432", `1"))(allow default`}, Sockets: []string{root + "/tmp/docker.sock"}},
		"open":   {Outside: true, Ports: []string{""}},
	} {
		args := profile.Args()
		rules, hasBase := strings.CutPrefix(args[1], base)
		if args[0] != "-p" || !hasBase {
			t.Fatalf("%s: the arguments start with %q", name, args[:2])
		}
		got := rules + strings.ReplaceAll(strings.Join(append(args[2:], ""), "\n"), root, "")
		want, err := os.ReadFile(filepath.Join("testdata", name+".txt"))
		if diff := cmp.Diff(string(want), got); diff != "" || err != nil {
			t.Errorf("%s: %v (-want +got):\n%s", name, err, diff)
		}
	}
}
