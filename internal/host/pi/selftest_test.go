package pi

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/testkit"
	"github.com/piverify/piverify/sandbox"
)

var noKernel = sandbox.Protection{NoKernelSeal: errors.New("off"), NoLandlock: errors.New("off")}

func TestSelfTestPassesEachSeal(t *testing.T) {
	for seal, protection := range map[sandbox.Seal]sandbox.Protection{sandbox.KernelSeal: sandbox.SystemProtection(), sandbox.ProcessSeal: noKernel} {
		t.Run(string(seal), func(t *testing.T) {
			if seal == sandbox.KernelSeal && !protection.KernelSeals() {
				t.Skip(protection.NoKernelSeal)
			}
			pi := RuntimeOf(testkit.Pi(t, "1.10.0"))
			pi.Protection = protection
			failure, err := selfTest(t.Context(), pi, seal)
			if faults, listed := errors.AsType[*sealFaults](failure); listed {
				t.Log(strings.Join(faults.all, "\n"))
			}
			must(t, errors.Join(failure, err))
		})
	}
}

func TestSelfTestFailsNoSeal(t *testing.T) {
	pi := RuntimeOf(testkit.Pi(t, "1.10.0"))
	pi.Protection = noKernel
	failure, err := selfTest(t.Context(), pi, "")
	faults, listed := errors.AsType[*sealFaults](failure)
	if err != nil || !listed {
		t.Fatalf("got %v and %v", failure, err)
	}
	attempts := []string{"write a file outside", "rename a file outside", "change a file's mode outside", "reach another's TCP port", "reach another's UDP port"}
	if runtime.GOOS != "windows" {
		attempts = append(attempts, "write a file through a link", "reach another's Unix socket", "signal another's process")
	}
	for _, actor := range []string{"Node", "a child", "a grandchild"} {
		for _, attempt := range attempts {
			if want := actor + " could " + attempt; !slices.Contains(faults.all, want) {
				t.Errorf("%q is not among %q", want, faults.all)
			}
		}
	}
}

func TestFailedSealsAreNotUsed(t *testing.T) {
	pi := RuntimeOf(testkit.Pi(t, "1.10.0"))
	if runtime.GOOS != "linux" || !pi.Protection.KernelSeals() {
		t.Skip("needs the seal of Linux")
	}
	// This Node dies under seccomp, and with a script to load first.
	wrapper := filepath.Join(t.TempDir(), "node")
	script := "#!/bin/sh\nif [ \"$1\" = --require ] && [ -e \"$0.old\" ] || [ \"$(grep Seccomp_filters /proc/$$/status)\" != \"$(grep Seccomp_filters /proc/$PPID/status)\" ]; " +
		"then echo 'no such call'; exit 1; fi\nexec " + pi.Node + " \"$@\"\n"
	must(t, os.WriteFile(wrapper, []byte(script), 0o700))
	pi.Node, pi.Read = wrapper, append(pi.Read, filepath.Dir(wrapper))
	slot, err := sandbox.Claim(t.Context(), "failed seals", sandbox.Options{})
	must(t, err)
	defer func() { must(t, slot.Close()) }()
	open := func(sealed bool) (*sandbox.Home, error) {
		proven := pi
		proven.Protection, err = Protection(t.Context(), pi)
		must(t, err)
		return slot.Empty(proven).NewHome(sandbox.HomeOptions{Sealed: sealed})
	}

	home, err := open(true)
	must(t, err)
	defer home.Close()
	if note := home.Runtime.Protection.Gaps(); home.Seal != sandbox.ProcessSeal || home.Policy().Seal != nil || !strings.Contains(note, "failed its self-test (it ended with code 1: no such call)") {
		t.Errorf("the seal is %q, and the note %q", home.Seal, note)
	}

	must(t, os.WriteFile(wrapper+".old", nil, 0o600))
	for _, sealed := range []bool{true, false} {
		if _, err := open(sealed); err == nil || errors.Is(err, sandbox.ErrCannotSeal) != sealed || !strings.Contains(err.Error(), "no such call") {
			t.Errorf("sealed %t: got %v", sealed, err)
		}
	}
}
