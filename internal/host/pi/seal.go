package pi

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net"
	"path/filepath"
	"sync"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/sandbox"
)

// prepareNode lets Pi reach the probe's listener and the scripted model, and returns the arguments that its Node needs.
func (o Options) prepareNode(probe net.Addr) (args []string, err error) {
	if err = o.Home.Allow("tcp://" + probe.String()); err == nil && o.ModelURL != "" {
		err = o.Home.Allow(o.ModelURL)
	}
	if err == nil && o.Mode == TUI {
		args, err = consoleArgs(o.Home)
	}
	if err != nil || !o.Home.SealsInProcess() {
		return args, err
	}
	sealing, err := writeSeal(o.Home)
	return append(args, sealing...), err
}

var bundleSeal = sync.OnceValues(func() ([]byte, error) { return bundle("./seal.mts", api.FormatCommonJS) })

// writeSeal writes the script that seals one Pi from inside, and returns the arguments with which Node loads it.
// Its limits are in its text, since a worker may get another environment.
func writeSeal(home *sandbox.Home) (nodeArgs []string, err error) {
	script := filepath.Join(home.Shared(), "probe", "seal-"+rand.Text()+".cjs")
	code, err := bundleSeal()
	if err == nil {
		setup, _ := json.Marshal(home.ProcessLimits())
		err = fsx.WriteFile(script, fmt.Appendf(nil, "\"use strict\";\nconst setup = %s;\n%s", setup, code), 0o600)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot prepare the seal for Pi: %w", err)
	}
	return []string{"--require", script}, nil
}
