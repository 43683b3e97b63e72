package main

// These tests need a hand on the running process, which a script does not give.

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/internal/testkit"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// extension writes a package with one extension, whose default export has the given body.
func extension(t *testing.T, dir, body string) string {
	t.Helper()
	manifest := fmt.Sprintf(`{"name": "pi-%s", "version": "1.0.0", "pi": {"extensions": ["index.ts"]}}`, filepath.Base(dir))
	source := "import cp from 'node:child_process';\nimport fs from 'node:fs';\nexport default async function (pi) {\n" + body + "\n}\n"
	check(t, errors.Join(fsx.WriteFile(dir+"/package.json", []byte(manifest), 0o644), fsx.WriteFile(dir+"/index.ts", []byte(source), 0o644)))
	return dir
}

func startPiverify(t *testing.T, env []string, args ...string) *proc.Process {
	t.Helper()
	testkit.Pi(t, "1.10.0")
	child, err := proc.Start(t.Context(), proc.Spec{
		Path: "piverify", Args: append([]string{"--format", "json", "--pi", "1.10.0"}, args...), Env: append(env, "PATH="+os.Getenv("PATH")),
	})
	check(t, err)
	return child
}

func leftInSandboxes(env []string) []string {
	var temp string
	for _, entry := range env {
		if value, found := strings.CutPrefix(entry, "TMPDIR="); found {
			temp = value
		}
	}
	left, _ := filepath.Glob(temp + "/piverify-*/*/run")
	return left
}

// stuckPackage writes a package that ignores signals, starts a detached process and
// never loads. Waiting returns that process's connection, which ends when it does.
func stuckPackage(t *testing.T, dir string) (wait func() net.Conn) {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	check(t, fsx.WriteFile(dir+"/piverify.yaml", fmt.Appendf(nil, "sandbox: {network: [%q]}", listener.Addr()), 0o644))
	extension(t, dir, fmt.Sprintf(`process.on("SIGTERM", () => {});
		cp.spawn("node", ["-e", "net.connect(%d, '127.0.0.1')"], { detached: true, stdio: "inherit" });
		for (;;) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);`, listener.Addr().(*net.TCPAddr).Port))
	return func() net.Conn {
		conn, err := listener.Accept()
		check(t, err)
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
}

func TestSignals(t *testing.T) {
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			env, dir := scriptEnv(t), t.TempDir()
			check(t, fsx.WriteFile(dir+"/done/package.json", []byte("{"), 0o644))
			wait := stuckPackage(t, dir+"/stuck")
			child := startPiverify(t, env, "--timeout", "1h", dir+"/done", dir+"/stuck")
			detached := wait()
			check(t, syscall.Kill(child.Pid(), signal))
			_, _ = io.Copy(io.Discard, detached)
			result := child.Result()
			if got := gjson.Get(result.Stdout, "packages.#.status").Raw; result.ExitCode != code || got != `["failed","error"]` {
				t.Errorf("exit code %d, statuses %s\n%s", result.ExitCode, got, result.Output())
			}
			if left := leftInSandboxes(env); len(left) > 0 {
				t.Errorf("left %v", left)
			}
		})
	}
}

func TestNextRunSweepsUpAfterAKill(t *testing.T) {
	testkit.SkipUnlessSlow(t)
	t.Parallel()
	testkit.Pi(t, "1.10.0")
	env, dir := append(scriptEnv(t), "PATH="+os.Getenv("PATH")), t.TempDir()
	waitForPi, waitForPrepack := stuckPackage(t, dir+"/stuck"), stuckPackage(t, dir+"/packing")
	check(t, errors.Join(os.Rename(dir+"/packing/index.ts", dir+"/packing/index.mjs"), os.WriteFile(dir+"/packing/package.json",
		[]byte(`{"name": "pi-packing", "version": "1.0.0", "scripts": {"prepack": "node -e \"import('./index.mjs').then(m => m.default())\""}}`), 0o644)))
	var killed []*exec.Cmd
	for _, target := range []string{"/stuck", "/packing"} {
		// Our own runner would end the descendants itself.
		run := exec.CommandContext(t.Context(), "piverify", "--pi", "1.10.0", "--timeout", "1h", dir+target)
		run.Env, killed = env, append(killed, run)
		check(t, run.Start())
	}
	detached := io.MultiReader(waitForPi(), waitForPrepack())
	for _, run := range killed {
		check(t, run.Process.Kill())
		_ = run.Wait()
	}
	if len(leftInSandboxes(env)) == 0 {
		t.Fatal("the kill left nothing to sweep up")
	}
	if result := startPiverify(t, env, extension(t, dir+"/next", "")).Result(); result.ExitCode != 0 {
		t.Error(result.Output())
	}
	_, _ = io.Copy(io.Discard, detached)
	if left := leftInSandboxes(env); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestMemory(t *testing.T) {
	testkit.SkipUnlessSlow(t)
	// Opened again, the pipe blocks when it is full, which spares the CPU.
	const flood = `fs.writeFileSync("/dev/%s", Buffer.alloc(2e8, "x"));`
	for name, test := range map[string]struct {
		body  string
		asset int64
		want  string
	}{
		"stderr":  {body: fmt.Sprintf(flood, "stderr"), want: `"status": "passed"`},
		"stdout":  {body: fmt.Sprintf(flood, "stdout"), want: `"load": "passed"`},
		"record":  {body: `pi.on("session_start", (_, ctx) => ctx.ui.notify("x".repeat(4e7)));`, want: "longer than the limit of 32 MiB"},
		"notices": {body: `pi.on("session_start", (_, ctx) => { for (;;) ctx.ui.notify("x".repeat(1e4)); });`, want: "more than the limit"},
		"tarball": {asset: 200e6, want: `"status": "passed"`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := extension(t, t.TempDir()+"/big", test.body)
			check(t, fsx.WriteWith(dir+"/asset.bin", 0o644, func(w io.Writer) error {
				_, err := io.CopyN(w, rand.Reader, test.asset)
				return err
			}))
			child := startPiverify(t, scriptEnv(t), dir, "--timeout", "5m")
			peak := testkit.PeakMemory(child.Pid(), child.Done())
			t.Logf("peak memory: %d MB", peak/1e6)
			if result := child.Result(); peak == 0 || peak > 150e6 || !strings.Contains(result.Stdout, test.want) {
				t.Errorf("peak memory %d MB; want %q in\n%s", peak/1e6, test.want, result.Output())
			}
		})
	}
}

// A user who is not root cannot remove what is in a read-only folder. This run also starts from an empty cache.
func TestAsAnotherUser(t *testing.T) {
	testkit.SkipUnlessSlow(t)
	t.Parallel()
	home, err := os.MkdirTemp("", "user") //nolint:usetesting // another user cannot enter t.TempDir
	check(t, err)
	t.Cleanup(func() { _ = fsx.RemoveAll(home) })
	self, err := os.ReadFile("/proc/self/exe")
	check(t, err)
	syscall.ForkLock.RLock() // a child forked during the write would make the file busy
	err = os.WriteFile(home+"/piverify", self, 0o755)
	syscall.ForkLock.RUnlock()
	check(t, errors.Join(err, os.Mkdir(home+"/tmp", 0o777), os.Chmod(home+"/tmp", 0o777), os.Chmod(home, 0o777)))
	dir := extension(t, home+"/ext", `fs.mkdirSync("locked/in", { recursive: true }); fs.chmodSync("locked", 0o500);`)

	env := append(scriptEnv(t), "PATH="+os.Getenv("PATH"), "TMPDIR="+home+"/tmp")
	command := exec.CommandContext(t.Context(), home+"/piverify", "--pi", "0.74.2", dir)
	command.Env, command.Dir = env, home
	if os.Getuid() == 0 {
		const nobody = 65534
		settings, err := npm.Load(t.Context(), ".")
		check(t, err)
		check(t, errors.Join(os.WriteFile(home+"/.npmrc", settings.Npmrc(), 0o600), os.Chown(home+"/.npmrc", nobody, nobody)))
		command.Env = append(command.Env, "HOME="+home, "PIVERIFY_CACHE="+home+"/cache")
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	if output, err := command.CombinedOutput(); err != nil || len(leftInSandboxes(env)) > 0 {
		t.Errorf("%v; left %v\n%s", err, leftInSandboxes(env), output)
	}
}
