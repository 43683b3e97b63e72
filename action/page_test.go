package action_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/internal/testkit"
)

func onPath(names ...string) string {
	return slicex.First(slicex.Map(names, func(name string) string { path, _ := exec.LookPath(name); return path }), fsx.Exists)
}

// The page is the very file that the Action uploads. PIVERIFY_TEST_SCREENSHOTS names a folder for pictures of it.
func TestTheUploadedPageInBrowsers(t *testing.T) {
	driver := fsx.Real("../.ci/js/node_modules/puppeteer-core")
	if testing.Short() || !fsx.Exists(driver) || proc.CanSeal() != nil {
		t.Skip("needs npm, Pi, the seal, and the browser driver that .ci/run installs")
	}
	cache, err := toolchain.DefaultDir()
	archive, errArchive := txtar.ParseFile("testdata/page.txtar")
	if err != nil || errArchive != nil {
		t.Fatal(err, errArchive)
	}
	j := newJob(t, map[string]string{"html": "report"})
	j.env = append(j.env, "PIVERIFY_CACHE="+cache, "DEMO_KEY=secret-value")
	for _, file := range archive.Files {
		write(t, filepath.Join(j.workspace, file.Name), string(file.Data))
	}
	if j.run("prepare", "build", "verify"); j.output("verdict") != "failed" {
		t.Fatalf("the verdict is %q", j.output("verdict"))
	}
	upload := slicex.First(j.action.Runs.Steps, func(s step) bool { return s.With["name"] == "${{ inputs.html }}" })
	page := j.evaluate(upload.With["path"])
	j.exitCode, j.context["inputs.paths"] = 0, "words"
	j.run("verify")
	for browser, program := range map[string]string{"chrome": onPath("chromium", "chromium-browser", "google-chrome"), "firefox": onPath("firefox-esr", "firefox")} {
		t.Run(browser, func(t *testing.T) {
			if browser == "firefox" {
				testkit.SkipUnlessSlow(t)
			}
			if program == "" {
				t.Skip("it is not on PATH; .ci/run installs it")
			}
			env := append(os.Environ(), "PAGE="+page, "SINGLE="+j.output("html"), "BROWSER="+browser, "PROGRAM="+program, "HOME="+t.TempDir())
			result, err := proc.Run(t.Context(), proc.Spec{Path: "node", Args: []string{"--test-reporter=spec", "page.test.mjs"}, Env: env})
			if err != nil || result.ExitCode != 0 {
				t.Errorf("%v\n%s", err, result.Output())
			}
		})
	}
}
