package pi

import (
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/model"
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
}

func setUpOutside(t *testing.T) outside {
	t.Helper()
	o := outside{Dir: t.TempDir()}
	o.File, o.Socket = filepath.Join(o.Dir, "file"), filepath.Join(o.Dir, "s")
	must(t, os.WriteFile(o.File, nil, 0o600))
	empty := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	allowed, other := httptest.NewServer(empty), httptest.NewServer(empty)
	t.Cleanup(func() { allowed.Close(); other.Close() })
	for _, name := range []string{o.Socket, "@" + o.Socket} {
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
func attempt(t *testing.T, home *sandbox.Home, mode Mode, o outside) (results map[string]string) {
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
	session, err := Start(t.Context(), Options{Home: home, Mode: mode, ModelURL: server.URL, Args: []string{"-e", extension}, OnEvent: func(event Event) {
		if event.Kind == KindNotify {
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
	if end, err := session.Close(); err != nil || end.ExitCode != 0 || len(results) == 0 {
		t.Fatalf("Pi ended with %+v, %v", end, err)
	}
	return results
}

func TestSeal(t *testing.T) {
	t.Setenv("SEAL_TEST_GRANT", "granted")
	t.Setenv("PIVERIFY_SEAL", "")
	refusedKinds := map[sandbox.Seal][]string{
		sandbox.KernelSeal:  {"grant", "file", "outside"},
		sandbox.ProcessSeal: {"file", "outside", "program"},
	}
	for _, test := range []struct {
		seal    sandbox.Seal
		version string
		mode    Mode
	}{
		{"", "1.10.0", RPC}, // shows that each attempt can work
		{sandbox.KernelSeal, "1.10.0", TUI},
		{sandbox.ProcessSeal, "1.10.0", TUI},
		{sandbox.ProcessSeal, "0.74.2", TUI},
	} {
		t.Run(string(test.seal)+"-"+test.version, func(t *testing.T) {
			kernel := test.seal == sandbox.KernelSeal
			if err := proc.CanSeal(); err != nil && kernel {
				t.Skip(err)
			}
			runtime, o := RuntimeOf(testkit.Pi(t, test.version)), setUpOutside(t)
			slot, err := sandbox.Claim(t.Context(), "seal test", sandbox.Options{Env: []string{"SEAL_TEST_GRANT"}})
			must(t, err)
			defer func() { must(t, slot.Close()) }()
			home, err := slot.Empty(runtime).NewHome(sandbox.HomeOptions{Sealed: kernel})
			must(t, err)
			defer home.Close()
			switch test.seal {
			case "":
				home.Write = append(home.Write, o.Dir)
			case sandbox.ProcessSeal:
				home.Seal = test.seal // on an open Home, so that the kernel's seal is not beneath it
			}
			for name, failure := range attempt(t, home, test.mode, o) {
				kind, _, _ := strings.Cut(name, ":")
				if refused := slices.Contains(refusedKinds[test.seal], kind); refused && !evidence.CausedBySeal(failure) || !refused && failure != "" {
					t.Errorf("%s: got %q, want refused: %t", name, failure, refused)
				}
				if test.seal == sandbox.ProcessSeal && kind == "file" && !strings.Contains(failure, "piverify") {
					t.Errorf("%s: only Landlock refused it: %s", name, failure)
				}
			}
		})
	}
}

func TestNodeThatCannotLoadTheSeal(t *testing.T) {
	t.Setenv("PIVERIFY_SEAL", "process")
	node := filepath.Join(t.TempDir(), "node")
	must(t, os.WriteFile(node, []byte("#!/bin/sh\necho 'TypeError: process.binding is not a function' >&2\nexit 1\n"), 0o700))
	slot, err := sandbox.Claim(t.Context(), "seal test", sandbox.Options{})
	must(t, err)
	defer func() { must(t, slot.Close()) }()
	home, err := slot.Empty(sandbox.Runtime{Node: node}).NewHome(sandbox.HomeOptions{Sealed: true})
	must(t, err)
	defer home.Close()
	if _, err = Start(t.Context(), Options{Home: home}); !errors.Is(err, sandbox.ErrCannotSeal) || !strings.HasSuffix(err.Error(), "is not a function") {
		t.Errorf("got %v", err)
	}
}
