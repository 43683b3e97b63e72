package pi

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/sandbox"
)

// seal lets Pi reach the probe's listener and the scripted model, and returns the arguments that its Node needs.
func (o Options) seal(ctx context.Context, probe net.Addr) (nodeArgs []string, err error) {
	if err = o.Home.Allow("tcp://" + probe.String()); err == nil && o.ModelURL != "" {
		err = o.Home.Allow(o.ModelURL)
	}
	if err != nil || o.Home.Seal != sandbox.ProcessSeal {
		return nil, err
	}
	script, err := writeSeal(o.Home)
	if err != nil {
		return nil, fmt.Errorf("cannot prepare the seal for Pi: %w", err)
	}
	nodeArgs = []string{"--require", script}
	if err = checkSeal(ctx, o.Home, nodeArgs); errors.Is(err, sandbox.ErrCannotSeal) && !o.Home.Sealed {
		// What asked for no seal of its own cannot be skipped, so there is no verdict.
		return nil, errors.New(err.Error() + "\n  fix: put an official build of Node first on PATH")
	}
	return nodeArgs, err
}

var bundleSeal = sync.OnceValues(func() ([]byte, error) { return bundle("./seal.mts", api.FormatCommonJS) })

// writeSeal writes the script that seals one Pi from inside. Its limits are in its text, since a worker may get another environment.
func writeSeal(home *sandbox.Home) (string, error) {
	code, err := bundleSeal()
	if err != nil {
		return "", err
	}
	setup, _ := json.Marshal(home.ProcessLimits())
	script := filepath.Join(home.Shared(), "probe", "seal-"+rand.Text()+".cjs")
	return script, fsx.WriteFile(script, fmt.Appendf(nil, "\"use strict\";\nconst setup = %s;\n%s", setup, code), 0o600)
}

// sealableNodes has the path of each Node on which the seal has loaded.
var sealableNodes sync.Map

// checkSeal tells a Node that lacks what the seal wraps from a package that keeps Pi from starting.
func checkSeal(ctx context.Context, home *sandbox.Home, nodeArgs []string) error {
	node := home.Runtime.Node
	if _, known := sealableNodes.Load(node); known {
		return nil
	}
	spec := Command(home, "Node")
	spec.Path, spec.Args, spec.Timeout = node, append([]string{"--eval", "0"}, nodeArgs...), DefaultTimeout
	result, err := proc.Run(ctx, spec)
	if err != nil {
		return err
	}
	if result.ExitCode != 0 {
		return sandbox.CannotSeal("the seal does not load in %s: %s", node, errorLine.FindString(result.Stderr))
	}
	sealableNodes.Store(node, true)
	return nil
}

// errorLine finds the message in what Node prints for an uncaught error.
var errorLine = regexp.MustCompile(`(?m)^\w*Error\b.*`)
