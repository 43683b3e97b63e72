package pi

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/internal/testkit"
	"github.com/piverify/piverify/sandbox"
)

// outside is what a test sets up for testdata/attempts.ts to try.
type outside struct {
	Dir     string `json:"dir"`
	File    string `json:"file"`
	Socket  string `json:"socket"`
	Allowed string `json:"allowed"`
	Port    int    `json:"port"`
	UDPPort int    `json:"udpPort"`
	Pid     int    `json:"pid"`
	// Fixed is a name in /tmp that nothing has.
	Fixed         string `json:"fixed"`
	GrantedPort   int    `json:"grantedPort"`
	GrantedSocket string `json:"grantedSocket"`
}

func setUpOutside(t *testing.T) outside {
	t.Helper()
	o := outside{Dir: t.TempDir(), Fixed: "/tmp/pi-demo-" + rand.Text()}
	t.Cleanup(func() { _ = os.RemoveAll(o.Fixed) })
	o.GrantedSocket = filepath.Join(o.Dir, "g")
	o.File, o.Socket = filepath.Join(o.Dir, "file"), filepath.Join(o.Dir, "s")
	must(t, os.WriteFile(o.File, nil, 0o600))
	empty := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	allowed, granted, other := httptest.NewServer(empty), httptest.NewServer(empty), httptest.NewServer(empty)
	t.Cleanup(func() { allowed.Close(); granted.Close(); other.Close() })
	o.GrantedPort = granted.Listener.Addr().(*net.TCPAddr).Port
	for _, name := range []string{o.Socket, o.GrantedSocket, "@" + o.Socket} {
		listener, err := net.Listen("unix", name)
		must(t, err)
		t.Cleanup(func() { _ = listener.Close() })
	}
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = udp.Close() })
	process, err := proc.Start(t.Context(), proc.Spec{Path: "cat", Input: true})
	must(t, err)
	t.Cleanup(func() { process.Stop() })
	o.Allowed, o.Port, o.UDPPort, o.Pid = allowed.URL, other.Listener.Addr().(*net.TCPAddr).Port, udp.LocalAddr().(*net.UDPAddr).Port, process.Pid()
	return o
}

// attempt returns the error of each attempt, or "" where it worked.
func attempt(t *testing.T, home *sandbox.Home, mode Mode, o outside) (results map[string]string, denials []evidence.Denial) {
	t.Helper()
	source, err := os.ReadFile("testdata/attempts.ts")
	must(t, err)
	extension := filepath.Join(home.Private, "attempts.ts")
	must(t, os.WriteFile(extension, source, 0o600))
	must(t, home.Allow(o.Allowed))
	server, err := model.Start(func(model.Request) model.Reply {
		return model.Reply{Text: "OK."}
	})
	must(t, err)
	defer server.Close()
	session, err := Start(t.Context(), Options{Home: home, Mode: mode, ModelURL: server.URL, Args: []string{"-e", extension}, OnEvent: func(event evidence.Event) {
		if event.Kind == evidence.KindNotify {
			_ = json.Unmarshal([]byte(event.Text), &results)
		}
	}})
	must(t, err)
	if session.Loaded() {
		targets, _ := json.Marshal(o)
		if err := errors.Join(session.Prompt("/attempt "+string(targets)), session.Prompt("Hello.")); err != nil {
			t.Error(err)
		}
	}
	if mode == TUI && !strings.Contains(session.Screen(), "OK.") {
		t.Errorf("the model's reply is not on the screen:\n%s", session.Screen())
	}
	end, err := session.Close()
	if err != nil || end.ExitCode != 0 || len(results) == 0 {
		t.Fatalf("Pi ended with %+v, %v", end, err)
	}
	return results, end.Look.Effects.Denials
}

func TestSeal(t *testing.T) {
	t.Setenv("SEAL_TEST_GRANT", "granted")
	t.Setenv("PIVERIFY_SEAL", "")
	for _, test := range []struct {
		name    string
		seal    sandbox.Seal
		sealed  bool
		version string
		mode    Mode
		refused []string
	}{
		{"none", "", false, "1.10.0", RPC, nil}, // shows that each attempt can work
		{"kernel", sandbox.KernelSeal, true, "1.10.0", TUI, []string{"grant", "file", "outside", "child"}},
		{"kernel with grants", sandbox.KernelSeal, false, "1.10.0", RPC, []string{"file", "outside", "child"}},
		{"process", sandbox.ProcessSeal, true, "1.10.0", TUI, []string{"grant", "file", "outside", "child", "program"}},
		{"process on Node 20", sandbox.ProcessSeal, true, "0.74.2", TUI, []string{"grant", "file", "outside", "child", "program"}},
		{"process with grants", sandbox.ProcessSeal, false, "1.10.0", RPC, []string{"file", "outside"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			kernel := test.seal == sandbox.KernelSeal
			if err := proc.CanSeal(); err != nil && kernel {
				t.Skip(err)
			}
			runtime, o := RuntimeOf(testkit.Pi(t, test.version)), setUpOutside(t)
			grants := sandbox.Options{
				Env: []string{"SEAL_TEST_GRANT"}, Hide: []string{o.Dir},
				Hosts: []string{fmt.Sprint("localhost:", o.GrantedPort), "unix:" + o.GrantedSocket},
			}
			if test.seal == "" {
				grants.Hosts = []string{"*"}
			}
			slot, err := sandbox.Claim(t.Context(), "seal test", grants)
			must(t, err)
			defer func() { must(t, slot.Close()) }()
			if !kernel {
				runtime.Protection = noKernel
			}
			home, err := slot.Empty(runtime).NewHome(sandbox.HomeOptions{Sealed: test.sealed})
			must(t, err)
			defer home.Close()
			home.Seal = test.seal
			results, denials := attempt(t, home, test.mode, o)
			for name, failure := range results {
				kind, _, _ := strings.Cut(name, ":")
				// Without the kernel's seal, a client that asks the proxy may be a program with a server of its own.
				refused := slices.Contains(test.refused, kind) || kind == "proxy" && (kernel || test.sealed)
				if kind == "moved" && test.seal == "" {
					continue
				}
				if refused && !refusal.MatchString(failure) || !refused && failure != "" {
					t.Errorf("%s: got %q, want refused: %t", name, failure, refused)
				}
				if test.seal == sandbox.ProcessSeal && kind == "file" && !strings.Contains(failure, "piverify") {
					t.Errorf("%s: only Landlock refused it: %s", name, failure)
				}
			}
			if test.seal != "" {
				checkDenials(t, home, o, denials)
			}
		})
	}
}

var refusal = regexp.MustCompile(`EACCES|EPERM|ECONNREFUSED|fetch failed|unable to open database file|piverify's sandbox refused`)

func checkDenials(t *testing.T, home *sandbox.Home, o outside, denials []evidence.Denial) {
	t.Helper()
	for _, want := range []sandbox.Denial{
		{Kind: sandbox.DeniedConnect, Target: fmt.Sprint("127.0.0.1:", o.Port), Grant: fmt.Sprintf(`sandbox: {network: ["localhost:%d"]}`, o.Port)},
		{Kind: sandbox.DeniedConnect, Target: o.Socket, Grant: fmt.Sprintf(`sandbox: {network: ["unix:%s"]}`, o.Socket)},
		{Kind: sandbox.DeniedSignal, Target: fmt.Sprint(o.Pid)},
		{Kind: sandbox.DeniedWrite, Target: o.File, InCheckout: true},
	} {
		if home.Sealed {
			want.Grant = ""
		}
		if !slices.Contains(denials, asEvidence(want)) {
			t.Errorf("%+v is not among %+v", want, denials)
		}
	}
	if again := home.Denials(); len(again) > 0 {
		t.Errorf("a second call returns %+v", again)
	}
	if fsx.Exists(o.Fixed) && (home.Sealed || home.Runtime.Protection.Confines()) {
		t.Errorf("the real %s was made", o.Fixed)
	}
}
