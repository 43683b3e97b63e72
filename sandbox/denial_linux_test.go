package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/sys/proc"
)

func TestDenies(t *testing.T) {
	if err := proc.CanConfine(); err != nil {
		t.Skip(err)
	}
	checkout, user, granted := t.TempDir(), t.TempDir(), t.TempDir()
	t.Setenv("HOME", user)
	home, err := claimForSeal(t, Options{Hide: []string{checkout}, Read: []string{granted}}).Empty(Runtime{Node: "node"}).NewHome(HomeOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer home.Close()
	if err := os.Symlink(checkout, filepath.Join(home.Project, "link")); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		path  string
		write bool
		want  Denial
	}{
		{checkout + "/words.txt", false, Denial{Kind: DeniedRead, Target: checkout + "/words.txt", InCheckout: true}},
		{"link/a/b", true, Denial{Kind: DeniedWrite, Target: checkout + "/a/b", InCheckout: true}},
		{user + "/models", false, Denial{Kind: DeniedRead, Target: user + "/models", Grant: `sandbox: {read: ["~/models"]}`}},
		{granted + "/a", true, Denial{Kind: DeniedWrite, Target: granted + "/a"}},
		{granted + "/a", false, Denial{}},
		// A mode refused these, as it would for users.
		{home.Dir + "/a", true, Denial{}},
		{"/tmp/pi-demo/a", true, Denial{}},
		{"/etc/pi-demo", true, Denial{}},
		{"/pi-demo/a", true, Denial{}},
	} {
		if got, denies := home.Denies(test.path, test.write); got != test.want || denies != (test.want != Denial{}) {
			t.Errorf("%s, write %t: got %+v, %t", test.path, test.write, got, denies)
		}
	}
}

func TestDenialNamesItsGrant(t *testing.T) {
	for target, want := range map[string]Denial{
		"[::1]:5432":     {Kind: DeniedConnect, Target: "[::1]:5432", Grant: `sandbox: {network: ["localhost:5432"]}`, NoListener: true},
		"192.0.2.1:5432": {Kind: DeniedConnect, Target: "192.0.2.1:5432", Grant: `sandbox: {network: ["192.0.2.1:5432"]}`},
		"192.0.2.1:53":   {Kind: DeniedLookup, Grant: "sandbox: {network: true}"},
		"@abstract":      {Kind: DeniedConnect, Target: "@abstract"},
	} {
		if got := new(Slot).denial(proc.Refusal{Kind: proc.RefusedConnect, Target: target, Absent: want.NoListener}); got != want {
			t.Errorf("%s: got %+v", target, got)
		}
	}
}

func TestNoteSaysWhatWasNotSealed(t *testing.T) {
	reason := errors.New("the reason")
	if note := (Protection{}).Gaps(); note != "" {
		t.Errorf("with the kernel's seal: %s", note)
	}
	for _, cannotConfine := range []error{nil, reason} {
		note := Protection{NoLandlock: cannotConfine, NoKernelSeal: reason}.Gaps()
		if !strings.Contains(note, "the reason") || !strings.Contains(note, "Install scripts") || strings.Contains(note, "not confined") != (cannotConfine != nil) {
			t.Error(note)
		}
	}
}
