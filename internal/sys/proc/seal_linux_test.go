package proc

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"testing"
)

// The tests of package pi try the rest of the seal, through a real Pi.
func TestSealWithAndWithoutLandlockScopes(t *testing.T) {
	if err := CanSeal(); err != nil {
		t.Skip(err)
	}
	other, pid := startAndRead(t.Context(), t, "echo $$; exec cat")
	defer other.Stop()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	named := netip.MustParseAddrPort(listener.Addr().String())
	samePort, err := net.Listen("tcp", fmt.Sprintf("127.0.0.2:%d", named.Port()))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = samePort.Close() }()
	inside, outside := t.TempDir(), filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(outside, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	actual := landlockScopes
	defer func() { landlockScopes = actual }()
	for _, scopes := range []uint64{0, actual()} {
		landlockScopes = func() uint64 { return scopes }
		for command, allowed := range map[string]bool{
			"kill -WINCH " + pid:     false,
			"kill -WINCH -- -" + pid: false,
			"kill -WINCH $$ 0":       true,
			"read p < <(setsid sh -c 'echo $$; exec sleep 60'); kill -0 $p && kill -- -$p": true,
			fmt.Sprintf(": >/dev/tcp/127.0.0.1/%d", named.Port()):                          true,
			fmt.Sprintf(": >/dev/tcp/127.0.0.2/%d", named.Port()):                          false,
			"touch a && ln -sf " + outside + " b && touch -h b && chmod -R u+x .":          true,
			"touch " + outside:      false,
			"chmod +x " + outside:   false,
			"chown $UID " + outside: false,
		} {
			policy := &Policy{Read: []string{"/"}, Write: []string{inside}, Seal: &Seal{Listeners: []netip.AddrPort{named}}}
			result, err := Run(t.Context(), Spec{Path: "bash", Args: []string{"-c", command}, Dir: inside, Confine: policy})
			if err != nil || (result.ExitCode == 0) != allowed {
				t.Errorf("with scopes %d, %s: got %+v, %v; want allowed: %t", scopes, command, result, err, allowed)
			}
		}
	}
}
