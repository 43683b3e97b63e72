package pi

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"path"
	"path/filepath"
	"sync"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/piverify/piverify/internal/sys/fsx"
)

//go:embed probe/*.ts probe/*.mts
var probeSource embed.FS

// probeFile is the name of the bundle, which shows in stacks.
const probeFile = "probe.mjs"

var writingProbe sync.Mutex

// writeProbe puts the probe below dir, if it is not there yet, and returns its entry.
func writeProbe(dir string) (string, error) {
	writingProbe.Lock()
	defer writingProbe.Unlock()
	entry := filepath.Join(dir, "probe", "index.ts")
	if fsx.Exists(entry) {
		return entry, nil
	}
	code, bundleErr := bundleProbe()
	index, err := probeSource.ReadFile("probe/index.ts")
	if err = errors.Join(bundleErr, err); err != nil {
		return "", err
	}
	if err := fsx.WriteFile(filepath.Join(dir, "probe", probeFile), code, 0o600); err != nil {
		return "", err
	}
	return entry, fsx.WriteFile(entry, index, 0o600)
}

// bundleProbe returns all of the probe but its entry, as one JavaScript module.
var bundleProbe = sync.OnceValues(func() ([]byte, error) { return bundle("./probe.mts", api.FormatESModule) })

// bundle returns an embedded module with all that it imports.
func bundle(entry string, format api.Format) ([]byte, error) {
	result := api.Build(api.BuildOptions{
		EntryPoints: []string{entry}, Bundle: true, Format: format, Platform: api.PlatformNode, Target: api.ES2022,
		Plugins: []api.Plugin{{Name: "embedded", Setup: func(build api.PluginBuild) {
			build.OnResolve(api.OnResolveOptions{Filter: `^\./`}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
				return api.OnResolveResult{Path: path.Join("probe", args.Path), Namespace: "embedded"}, nil
			})
			build.OnLoad(api.OnLoadOptions{Filter: `.`, Namespace: "embedded"}, func(args api.OnLoadArgs) (api.OnLoadResult, error) {
				source, err := probeSource.ReadFile(args.Path)
				return api.OnLoadResult{Contents: new(string(source)), Loader: api.LoaderTS}, err
			})
		}}},
	})
	if len(result.Errors) > 0 {
		return nil, errors.New("the probe does not build: " + result.Errors[0].Text)
	}
	return result.OutputFiles[0].Contents, nil
}

// probeDigest changes with the probe, and so with what it may have learnt.
func probeDigest() string {
	code, _ := bundleProbe()
	sum := sha256.Sum256(code)
	return hex.EncodeToString(sum[:6])
}
