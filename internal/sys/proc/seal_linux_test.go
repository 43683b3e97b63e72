package proc

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// The tests of package pi try the rest of the seal, through a real Pi.

// sealed is a folder in which a test runs sealed commands.
type sealed struct {
	t      *testing.T
	dir    string
	policy *Policy
}

func newSealed(t *testing.T) sealed {
	t.Helper()
	if err := CanSeal(); err != nil {
		t.Skip(err)
	}
	dir := t.TempDir()
	seal := &Seal{Family: &Family{}, Reaches: func(netip.AddrPort) bool { return false }}
	return sealed{t, dir, &Policy{Read: []string{"/"}, Write: []string{dir, "/dev/ptmx", "/dev/pts"}, Seal: seal}}
}

func (s sealed) spec(command string) Spec {
	return Spec{Path: "bash", Args: []string{"-ec", command}, Dir: s.dir, Confine: s.policy}
}

// expect runs a command, which must fail if and only if it is to be refused.
func (s sealed) expect(command string, refusals ...Refusal) {
	s.t.Helper()
	result, err := Run(s.t.Context(), s.spec(command))
	if got := s.policy.Seal.Family.Refusals(); err != nil || (result.ExitCode == 0) != (len(refusals) == 0) || !slices.Equal(got, refusals) {
		s.t.Errorf("%s: got %+v, %v and the refusals %v; want %v", command, result, err, got, refusals)
	}
}

func listen(t *testing.T, address string) netip.AddrPort {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return netip.MustParseAddrPort(listener.Addr().String())
}

func TestSealedSignals(t *testing.T) {
	s := newSealed(t)
	other, pid := startAndRead(t.Context(), t, "echo $$; exec cat")
	defer other.Stop()
	s.expect("kill -WINCH "+pid, Refusal{Kind: RefusedSignal, Target: pid})
	s.expect("kill -WINCH -- -"+pid, Refusal{Kind: RefusedSignal, Target: "-" + pid})
	s.expect("kill -0 " + pid + "; kill -WINCH $$ 0")
	// A daemon has lost its parent, its session and its environment.
	s.expect(`read p < <(setsid -f env -i sh -c 'echo $$; exec sleep 60'); kill -- -$p`)

	spec := s.spec("exec cat")
	spec.Input = true
	sibling, err := Start(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	defer sibling.Stop()
	s.expect(fmt.Sprint("kill -WINCH ", sibling.Pid()))
}

func TestSealedConnections(t *testing.T) {
	s := newSealed(t)
	named := listen(t, "127.0.0.1:0")
	samePort := listen(t, fmt.Sprintf("127.0.0.2:%d", named.Port()))
	s.policy.Seal.Reaches = func(address netip.AddrPort) bool { return address == named }
	dial := func(protocol string, address netip.AddrPort) string {
		return fmt.Sprintf(": >/dev/%s/%s/%d", protocol, address.Addr(), address.Port())
	}
	s.expect(dial("tcp", named))
	s.expect(dial("tcp", samePort), Refusal{Kind: RefusedConnect, Target: samePort.String()})
	s.expect(dial("udp", samePort), Refusal{Kind: RefusedConnect, Target: samePort.String(), Absent: true})
}

func TestSealedAttributes(t *testing.T) {
	s, outside := newSealed(t), filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(outside, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	s.expect("touch a; ln -sf " + outside + " b; touch -h b; chmod -R u+x .")
	for _, command := range []string{"touch ", "chmod +x ", "chown $UID "} {
		s.expect(command+outside, Refusal{Kind: RefusedWrite, Target: outside})
	}
}

func TestSealedTerminals(t *testing.T) {
	s := newSealed(t)
	ours, theirs, err := pty.Open()
	if err != nil {
		t.Skip(err)
	}
	defer func() { _, _ = ours.Close(), theirs.Close() }()
	s.expect(": >"+theirs.Name(), Refusal{Kind: RefusedWrite, Target: theirs.Name()})
	s.expect("chmod u+r "+theirs.Name(), Refusal{Kind: RefusedWrite, Target: theirs.Name()})
	s.expect(`script -qec 'echo reopened >$(tty)' /dev/null | grep reopened`)
}

func TestMovedFolder(t *testing.T) {
	s, shared := newSealed(t), t.TempDir()
	own, kept := filepath.Join(s.dir, "own"), filepath.Join(shared, "kept")
	for _, dir := range []string{own, kept, filepath.Join(shared, "others")} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	s.policy.Seal.Moves = Moves{Folders: map[string]string{shared: own}, Except: []string{kept}}
	for _, command := range []string{
		"test ! -e @/others; test -d @/kept; test ! -e own/kept",
		"mkdir -p @/a/b; mkdir -p @/a/c; echo text >@/a/b/f; grep -q text own/a/b/f @/a/b/f",
		"cd @; echo text >relative; test $(ls | tr -d '\\n') = arelative; cd a; test -f b/f",
		"mv @/a/b/f @/a/g; ln @/a/g @/a/h; ln -s @/a/h link; grep -q text link; test -z \"$(ls -l @/a 2>&1 >/dev/null)\"",
		"printf '#!/bin/sh\\nexit 0' >@/run; chmod +x @/run; @/run; cp /bin/true @/true; @/true; touch -d yesterday @/run",
		"mkfifo @/pipe; echo text >@/pipe & grep -q text @/pipe",
		"(umask 077; : >@/private); test $(stat -c %a @/private) = 600; test ! -e @/private/",
		"ln -s ../../../../../../../../@/kept @/out; if : >@/out/file; then false; fi",
		// Signals arrive while calls are being repeated.
		"trap : WINCH; (while kill -WINCH $$; do :; done) & for n in $(seq 200); do echo $n >>@/count; done; kill $!; test $(wc -l <own/count) = 200",
		"rm -r @/*; test -z \"$(ls own)\"",
	} {
		s.expect(strings.ReplaceAll(command, "@", shared))
	}
	// A process can be killed while one of its calls is being repeated.
	s.expect("mkfifo own/pipe")
	spec := s.spec(fmt.Sprintf("(until grep -q 'TracerPid:.[1-9]' /proc/$$/status; do :; done; kill -9 $$) & : <%s/pipe", shared))
	if result, err := Run(t.Context(), spec); err != nil || result.ExitCode != 128+9 {
		t.Errorf("got %+v, %v", result, err)
	}
	if left, _ := filepath.Glob(shared + "/*"); len(left) != 2 {
		t.Errorf("the shared folder has %v", left)
	}
}

func TestEndOfAChildFailsNoCall(t *testing.T) {
	newSealed(t).expect(`sh -ec 'for n in $(seq 500); do true & for m in 1 2 3 4 5 6 7 8; do test -d /usr; done; done; wait'`)
}

// Between fork and exec Go holds up its scheduler, so a call that waited for the supervisor there would wait for ever.
func TestSealedStartNeedsNoOtherGoroutine(t *testing.T) {
	s := newSealed(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	s.expect("true")
}
