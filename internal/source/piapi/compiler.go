package piapi

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/piverify/piverify/internal/sys/excerpt"
	"github.com/piverify/piverify/internal/sys/proc"
)

// A Compiler is the TypeScript compiler, and the way to run it.
type Compiler struct {
	// Client is the folder of the npm package typescript, and Executable the native program that it drives.
	Client, Executable string
	// Node runs the checker. Its Dir must be an empty folder, and its Confine is widened by the files to read.
	Node proc.Spec
}

// A request is checker/protocol.ts's Request.
type request struct {
	Task     string            `json:"task"`
	Compiler string            `json:"compiler"`
	Mounts   map[string]string `json:"mounts"`
	Modules  map[string]string `json:"modules"`
	Files    []string          `json:"files"`
	Entries  []string          `json:"entries"`
}

// run gives the checker a request, lets it read the trees in read, and decodes its answer.
func (c Compiler) run(ctx context.Context, r request, read []string, answer any) error {
	r.Compiler = c.Executable
	script, err := checkerScript()
	input, _ := json.Marshal(r)
	scriptFile, inputFile := filepath.Join(c.Node.Dir, "checker.mjs"), filepath.Join(c.Node.Dir, "request.json")
	script = bytes.ReplaceAll(script, []byte(clientPlaceholder), []byte(fileURL(c.Client)))
	if err = errors.Join(err, os.WriteFile(scriptFile, script, 0o600), os.WriteFile(inputFile, input, 0o600)); err != nil {
		return err
	}
	var output bytes.Buffer
	spec := c.Node
	spec.Name, spec.Args, spec.Stdout = "the TypeScript compiler", []string{scriptFile, inputFile}, &output
	// The compiler is a Go program that lives for a moment, and collecting its garbage would take a third of its time.
	// It gets one core, as it takes one place in the pool.
	spec.Env = append(slices.Clone(spec.Env), "GOGC=off", "GOMEMLIMIT=512MiB", "GOMAXPROCS=1")
	// The checker makes no request, and setting up a proxy doubles the time that Node takes to start.
	spec.Env = append(spec.Env, "NODE_USE_ENV_PROXY=0")
	if policy := spec.Confine; policy != nil {
		spec.Confine = &proc.Policy{Read: slices.Concat(policy.Read, read, []string{c.Client, filepath.Dir(c.Executable)}), Write: policy.Write}
	}
	result, err := proc.Run(ctx, spec)
	if err != nil {
		return err
	}
	if result.ExitCode != 0 || json.Unmarshal(output.Bytes(), answer) != nil {
		return fmt.Errorf("the TypeScript compiler failed with exit code %d: %s", result.ExitCode, errorLine(result.Stderr))
	}
	return nil
}

// errorLine picks the message out of Node's report of a crash.
func errorLine(stderr string) string {
	for line := range strings.Lines(stderr) {
		if name, _, _ := strings.Cut(line, " "); strings.HasSuffix(name, "Error:") || name == "panic:" || name == "fatal" {
			return excerpt.Of(line, 1)
		}
	}
	return excerpt.Of(stderr, 2)
}

func fileURL(dir string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(dir), "/")}).String()
}

//go:embed checker/*.ts
var checkerSource embed.FS

// clientPlaceholder stands for the client's folder, so that the script is the same wherever the cache is.
const clientPlaceholder = "file:///TYPESCRIPT"

var clientModules = map[string]string{
	"typescript/ast":  "/dist/ast/index.js",
	"typescript/fs":   "/dist/api/fs.js",
	"typescript/sync": "/dist/api/sync/api.js",
}

// checkerScript returns the checker as one JavaScript module.
var checkerScript = sync.OnceValues(func() ([]byte, error) {
	result := api.Build(api.BuildOptions{
		EntryPoints: []string{"./main.ts"}, Bundle: true, Format: api.FormatESModule, Platform: api.PlatformNode, Target: api.ES2022,
		Plugins: []api.Plugin{{Name: "embedded", Setup: func(build api.PluginBuild) {
			build.OnResolve(api.OnResolveOptions{Filter: `^(\.|typescript)/`}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
				if file, ok := clientModules[args.Path]; ok {
					return api.OnResolveResult{Path: clientPlaceholder + file, External: true}, nil
				}
				return api.OnResolveResult{Path: path.Join("checker", args.Path), Namespace: "embedded"}, nil
			})
			build.OnLoad(api.OnLoadOptions{Filter: `.`, Namespace: "embedded"}, func(args api.OnLoadArgs) (api.OnLoadResult, error) {
				source, err := checkerSource.ReadFile(args.Path)
				return api.OnLoadResult{Contents: new(string(source)), Loader: api.LoaderTS}, err
			})
		}}},
	})
	if len(result.Errors) > 0 {
		return nil, errors.New("the checker does not build: " + result.Errors[0].Text)
	}
	return result.OutputFiles[0].Contents, nil
})

// Revision changes with the checker, and so with what it may have answered.
func Revision() string {
	script, _ := checkerScript()
	return fmt.Sprintf("%.6x", sha256.Sum256(script))
}
