package pipeline

import (
	"cmp"
	"errors"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/pack"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

const passConfig = `include: [more/*.yaml]
world: {fixture: project, http: {api.example.com: [{file: reply.json}]}}
`

// A passCase is a member of a monorepo that is ready to be run.
type passCase struct {
	t         *testing.T
	options   Options
	integrity string
	pi        *readyPi
}

func newPassCase(t *testing.T) *passCase {
	t.Chdir(t.TempDir())
	c := &passCase{t: t, options: Options{Targets: []string{"a"}}, integrity: "sha512-a", pi: &readyPi{Pi: &toolchain.Pi{Version: "1.10.0"}}}
	c.write("package.json", `{"private": true, "workspaces": ["a"]}`)
	c.write("a/package.json", `{"name": "pi-a", "version": "1.0.0", "pi": {"extensions": ["index.ts"]}}`)
	c.write("a/piverify.yaml", passConfig)
	c.write("a/more/one.yaml", "scenarios: [{name: one, steps: [{when: Hi}]}]")
	c.write("a/project/deep/file", "one")
	c.write("a/reply.json", "1")
	return c
}

func (c *passCase) write(name, text string) {
	if err := fsx.WriteFile(name, []byte(text), 0o644); err != nil {
		c.t.Fatal(err)
	}
}

func (c *passCase) job() *job {
	v := newVerifier(c.options)
	cache, err := toolchain.Open(toolchain.Options{Dir: "cache", NPM: &npm.Settings{}})
	if err = errors.Join(err, v.makeJobs()); err != nil {
		c.t.Fatal(err)
	}
	v.cachesPasses, v.pis = true, &pis{Cache: cache}
	j := v.selected()[0]
	j.tarball, j.slot = &pack.Tarball{Integrity: c.integrity, Manifest: &pack.Manifest{Name: "pi-a"}}, &sandbox.Slot{}
	j.runs = []*piRun{{job: j, release: toolchain.Release{Version: c.pi.Version}}}
	return j
}

// key returns all of it but the installed files.
func (c *passCase) key() string {
	j := c.job()
	var k key
	k.add(j.passFile())
	k.addDigest(j.inputsKey())
	k.addPi(c.pi)
	sum, err := k.sum()
	if err != nil {
		c.t.Fatal(err)
	}
	return sum
}

func TestEachPartOfThePassKeyIsNoticed(t *testing.T) {
	for name, change := range map[string]func(*passCase){
		"the tarball":       func(c *passCase) { c.integrity = "sha512-b" },
		"the config":        func(c *passCase) { c.write("a/piverify.yaml", passConfig+"timeout: 9s") },
		"the root's config": func(c *passCase) { c.write("piverify.yaml", "timeout: 9s") },
		"an included file":  func(c *passCase) { c.write("a/more/one.yaml", "scenarios: [{name: one, steps: [{when: Ho}]}]") },
		"a new one":         func(c *passCase) { c.write("a/more/two.yaml", "scenarios: [{name: two, steps: [{when: Hi}]}]") },
		"a fixture's file":  func(c *passCase) { c.write("a/project/deep/file", "two") },
		"a new folder":      func(*passCase) { _ = os.Mkdir("a/project/empty", 0o755) },
		"a reply's file":    func(c *passCase) { c.write("a/reply.json", "2") },
		"--run":             func(c *passCase) { c.options.Run = regexp.MustCompile("one") },
		"--strict":          func(c *passCase) { c.options.Strict = true },
		"--no-tour":         func(c *passCase) { c.options.NoTour = true },
		"--offline":         func(c *passCase) { c.options.Offline = true },
		"--seed":            func(c *passCase) { c.options.Seed = 1 },
		"--timeout":         func(c *passCase) { c.options.Timeout = time.Second },
		"--baseline":        func(c *passCase) { c.options.Baseline = "latest" },
		"Pi":                func(c *passCase) { c.pi.Version = "1.11.0" },
		"Pi's dependencies": func(c *passCase) { c.pi.Resolved = map[string]string{"jiti": "3.0.0"} },
		"Node":              func(c *passCase) { c.pi.NodeVersion = "30.0.0" },
		"npm":               func(c *passCase) { c.pi.NPMVersion = "12.0.0" },
		"the seal":          func(c *passCase) { c.pi.runtime.Protection.NoKernelSeal = errors.ErrUnsupported },
		"the seal's choice": func(c *passCase) { c.t.Setenv("PIVERIFY_SEAL", "process") },
		"the time zone":     func(c *passCase) { c.t.Setenv("TZ", "Pacific/Chatham") },
	} {
		t.Run(name, func(t *testing.T) {
			c := newPassCase(t)
			before := c.key()
			if c.write("a/notes.txt", "which is not shipped"); c.key() != before {
				t.Fatal("the key changes by itself")
			}
			if change(c); c.key() == before {
				t.Error("the key is the same")
			}
		})
	}
}

func TestSomeRunsTakeNoPass(t *testing.T) {
	for name, change := range map[string]func(*job){
		"--no-cache": func(j *job) { j.v.NoCache = true },
		"--out":      func(j *job) { j.v.Out = "release" },
		"--keep":     func(j *job) { j.v.Keep = true },
		"--trace":    func(j *job) { j.v.TraceDir = "traces" },
		"HTML":       func(j *job) { j.v.Timelines = true },
		"--exercise": func(j *job) { j.v.Exercise = true },
		"--live":     func(j *job) { j.v.Live = "a/b" },
		"--explore":  func(j *job) { j.v.Explore = time.Second },
		"--only":     func(j *job) { j.v.Only = "1234abcd" },
		"exercise":   func(j *job) { j.config.Exercise.On = true },
		"a grant":    func(j *job) { j.config.Sandbox.Env = []string{"KEY"} },
		"a local Pi": func(j *job) { j.runs[0].release.Path = "pi" },
	} {
		t.Run(name, func(t *testing.T) {
			j := newPassCase(t).job()
			takes := func() bool { return j.isRepeatable() && !j.v.mustRun() }
			if !takes() {
				t.Fatal("a plain run takes none")
			}
			if change(j); takes() {
				t.Error("it takes one")
			}
		})
	}
}

func TestOnlyAPassIsKept(t *testing.T) {
	known := []report.Finding{{Severity: report.Error, Known: true}}
	for name, step := range map[string]struct {
		result report.Package
		want   string
	}{
		"a pass replaces the last":   {report.Package{Status: report.Passed}, "new"},
		"a failure withdraws it":     {report.Package{Status: report.Failed}, "none"},
		"a known error withdraws it": {report.Package{Status: report.Passed, Findings: known}, "none"},
		"no verdict changes nothing": {report.Package{Status: report.Errored}, "old"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newPassCase(t)
			j := c.job()
			j.finished, j.pass, j.slot, j.v.jobs = true, pass{Inputs: "new", Installs: "new"}, nil, []*job{j}
			c.write(j.passFile(), `{"Inputs": "old"}`)
			j.v.keepPasses(Result{Report: &report.Report{Packages: []report.Package{step.result}}, Evidence: &evidence.Set{}})
			if got := cmp.Or(j.lastPass().Inputs, "none"); got != step.want {
				t.Errorf("the cache has %s, want %s", got, step.want)
			}
		})
	}
}

func TestAConfigCountsAsItWasRead(t *testing.T) {
	for name, text := range map[string]string{"a/piverify.yaml": passConfig + "timeout: 9s", "a/more/one.yaml": "scenarios: []"} {
		t.Run(name, func(t *testing.T) {
			c := newPassCase(t)
			planned := c.job()
			c.write(name, text)
			old, errOld := planned.inputsKey()
			if saved, err := c.job().inputsKey(); errors.Join(errOld, err) != nil || saved == old {
				t.Errorf("a run of the old text would vouch for the new: %v, %v", errOld, err)
			}
		})
	}
}
