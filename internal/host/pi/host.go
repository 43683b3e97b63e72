package pi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/sys/excerpt"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/sandbox"
)

// A Host is what one Pi offers to extensions.
type Host struct {
	// Modules maps each specifier that Pi supplies to the names that it exports.
	Modules map[string][]string `json:"modules"`
	// Events is empty for a Pi that ships no type declarations, such as a compiled binary.
	Events []string `json:"events"`
	// Commands are the slash commands of Pi's own terminal, and Flags those of its command line. They are empty like Events.
	Commands []string `json:"commands"`
	Flags    []string `json:"flags"`
	// Bun is the version of the Bun that it runs on, or "".
	Bun string `json:"bun,omitempty"`
	// Members lists what Pi's classes, and the objects that it hands to extensions, really have, by the name of their type.
	Members map[string][]string `json:"members"`
}

// HostOf asks a Pi what it offers, once, and keeps the answer with that Pi.
// The same run, which has no package, seeds the Pi's compile cache.
func HostOf(ctx context.Context, runtime sandbox.Runtime) (*Host, error) {
	if runtime.DataDir == "" {
		return askHost(ctx, runtime)
	}
	file := filepath.Join(runtime.DataDir, "host-"+probeDigest()+".json")
	if host := readHost(file); host != nil {
		return host, nil
	}
	if err := os.MkdirAll(runtime.CompileCache(), 0o755); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(runtime.DataDir, "host.lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, err
	}
	defer func() { _ = lock.Unlock() }()
	if host := readHost(file); host != nil {
		return host, nil
	}
	host, err := askHost(ctx, runtime)
	if err != nil {
		return nil, err
	}
	data, _ := json.Marshal(host)
	return host, fsx.WriteFile(file, data, 0o644)
}

func askHost(ctx context.Context, runtime sandbox.Runtime) (*Host, error) {
	host := &Host{Events: declaredEvents(runtime.PackageDir), Commands: declaredCommands(runtime.PackageDir), Flags: declaredFlags(runtime.PackageDir)}
	return host, runAlone(ctx, runtime, RPC, func(s *Session) error {
		// npm runs under this Node too, and an install of nothing loads most of it.
		seed := Command(s.options.Home, "npm")
		seed.Path, seed.Args, seed.Timeout = "npm", []string{"install", "--offline", "--no-audit"}, DefaultTimeout
		_, _ = proc.Run(ctx, seed) // a failure costs only time
		if err := s.ask("the modules that Pi supplies", "exports", candidateModules(runtime.PackageDir), &host.Modules); err != nil {
			return err
		}
		if err := s.ask("Pi's runtime", "bun", nil, &host.Bun); err != nil {
			return err
		}
		own := slices.DeleteFunc(slices.Collect(maps.Keys(host.Modules)), func(name string) bool { return !strings.Contains(name, "/pi-") })
		return s.ask("the members of Pi's objects", "members", own, &host.Members)
	})
}

func readHost(file string) *Host {
	var host Host
	if data, err := os.ReadFile(file); err != nil || json.Unmarshal(data, &host) != nil || len(host.Modules) == 0 {
		return nil
	}
	return &host
}

// Check returns an error unless a Pi starts, plays a turn and exits with no package at all, also in a terminal.
func Check(ctx context.Context, runtime sandbox.Runtime) error {
	for _, mode := range []Mode{RPC, TUI} {
		if err := runAlone(ctx, runtime, mode, func(*Session) error { return nil }); err != nil && !errors.Is(err, proc.ErrNoTerminal) {
			return err
		}
	}
	return nil
}

func runAlone(ctx context.Context, runtime sandbox.Runtime, mode Mode, use func(*Session) error) error {
	slot, err := sandbox.Claim(ctx, "pi:"+runtime.Entry, sandbox.Options{})
	if err != nil {
		return err
	}
	defer func() { _ = slot.Close() }()
	home, err := slot.Empty(runtime).NewHome(sandbox.HomeOptions{})
	if err != nil {
		return err
	}
	defer home.Close()
	home.Write = append(home.Write, runtime.CompileCache())
	home.Setenv("JITI_FS_CACHE", "false") // so that the transpiler is loaded, and gets into the compile cache
	server, err := model.Start(func(model.Request) model.Reply { return model.Reply{Text: "OK."} })
	if err != nil {
		return err
	}
	defer server.Close()
	session, err := Start(ctx, Options{Home: home, Mode: mode, ModelURL: server.URL})
	if err != nil {
		return err
	}
	if session.Loaded() {
		err = errors.Join(session.Prompt("Hello."), use(session))
	}
	end, closeErr := session.Close()
	if closeErr != nil {
		return closeErr
	}
	if !session.Loaded() || err != nil || end.ExitCode != 0 {
		output := end.Stderr
		if hung := session.hung; hung != nil {
			output += "\nIt " + hung.Error() + "."
		}
		what, fix := describeBroken(runtime)
		return fmt.Errorf("with no package at all, %s (exit code %d):\n%s\n  fix: %s", what, end.ExitCode, excerpt.Of(output, excerptLines), fix)
	}
	return nil
}

func describeBroken(runtime sandbox.Runtime) (what, fix string) {
	what = "Pi " + runtime.Version + " does not work here"
	switch {
	case runtime.Node != "":
		return what, "try another Node with --node, or run `piverify cache clean`"
	case strings.Contains(runtime.Version, "+bun"):
		return what, "name another Bun, as in +bun1.4.4, or run `piverify cache clean`"
	}
	return runtime.Entry + " does not behave as Pi does", "give the path of Pi itself; piverify cannot drive another host, such as oh-my-pi"
}
