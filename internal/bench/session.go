package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
)

// sessionScript prints how many milliseconds a second session of piverify/test takes, from its opening to its close.
const sessionScript = `
const { openPi } = await import(process.argv[1]);
const session = async () => (await openPi({ pi: process.argv[2] })).close();
await session();
const started = Date.now();
await session();
console.log(Date.now() - started);`

func (b *bench) session(f fixture) task {
	return func(ctx context.Context) (sample, error) {
		dir, err := f.write(b.dir)
		root, errRoot := succeed(ctx, proc.Spec{Path: "go", Args: []string{"list", "-m", "-f", "{{.Dir}}"}})
		if err = errors.Join(err, errRoot); err != nil {
			return sample{}, err
		}
		client := filepath.Join(strings.TrimSpace(root), "npm/piverify/lib/test.mjs")
		args := []string{"--input-type=module", "--eval", sessionScript, client, versions[len(versions)-1]}
		printed, err := succeed(ctx, proc.Spec{Path: "node", Args: args, Dir: dir, Env: append(os.Environ(), "PIVERIFY_BINARY="+b.binary)})
		milliseconds, errNumber := strconv.Atoi(strings.TrimSpace(printed))
		return sample{elapsed: time.Duration(milliseconds) * time.Millisecond}, errors.Join(err, errNumber)
	}
}

// bareStart starts the newest Pi on a package's folder with no sandbox and no probe, asks for its state, and lets it exit.
func (b *bench) bareStart(f fixture) task {
	return func(ctx context.Context) (sample, error) {
		dir, err := f.write(b.dir)
		home, pi := filepath.Join(b.dir, "bare"), b.pis[len(b.pis)-1]
		if err = errors.Join(err, fsx.WriteFile(filepath.Join(home, ".pi/agent/settings.json"), fmt.Appendf(nil, `{"packages": [%q]}`, dir), 0o600)); err != nil {
			return sample{}, err
		}
		env := []string{"HOME=" + home, "TMPDIR=" + home, "PI_OFFLINE=1", "PATH=" + pi.NodeBin + string(os.PathListSeparator) + os.Getenv("PATH")}
		shell, args := proc.Shell(fmt.Sprintf(`echo '{"type": "get_state"}' | '%s' '%s' --mode rpc`, pi.Node, pi.Entry))
		started := time.Now()
		_, err = succeed(ctx, proc.Spec{Path: shell, Args: args, Env: env, Dir: home})
		return sample{elapsed: time.Since(started)}, err
	}
}
