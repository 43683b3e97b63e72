package npm_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/internal/testkit"
)

func copyInto(t *testing.T, to, from string) {
	t.Helper()
	if err := os.CopyFS(to, os.DirFS(from)); err != nil {
		t.Fatal(err)
	}
}

func TestTheTypeScriptClient(t *testing.T) {
	if testing.Short() {
		t.Skip("needs npm and Pi")
	}
	project := install(t, build(t))
	copyInto(t, project, "testdata")
	lines := func(name string) []string {
		data, _ := os.ReadFile(filepath.Join(project, name))
		return strings.Fields(string(data))
	}

	t.Run("two workers", func(t *testing.T) {
		must(t, project, "node", "--test", "--test-concurrency=2", "client.test.mjs", "worker.test.mjs")
		if packs, installs := lines("packs.log"), lines("installs.log"); len(packs) != 1 || len(installs) != 2 || installs[0] != installs[1] {
			t.Errorf("the packs were %q, and the workers had the installs %q", packs, installs)
		}
	})

	t.Run("a killed test", func(t *testing.T) {
		// The shell stays, since proc.Run ends whatever a program leaves behind.
		shell, args := proc.Shell("node killed.mjs > pid; touch killed; sleep 600")
		child, err := proc.Start(t.Context(), proc.Spec{Path: shell, Args: args, Dir: project})
		if err != nil {
			t.Fatal(err)
		}
		defer child.Stop()
		ended := func() bool {
			return fsx.Exists(filepath.Join(project, "killed")) && !fsx.Exists(filepath.Join("/proc", strings.Join(lines("pid"), "")))
		}
		if err := proc.Poll(t.Context(), 5*time.Minute, ended); err != nil || !ended() {
			t.Errorf("Pi, with the id %q, is still running (%v)", lines("pid"), err)
		}
	})

	t.Run("the example", func(t *testing.T) {
		testkit.SkipUnlessSlow(t)
		example := filepath.Join(project, "finder")
		copyInto(t, example, "../examples/finder")
		must(t, project, "npm", "install", "--ignore-scripts", "--no-audit", "vitest@4.1.7", "typescript@6.0.3", "@types/node@20")
		must(t, example, "npx", "--offline", "tsc", "--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "--target", "esnext", "test/search.test.ts", "test/failures.test.ts")
		must(t, example, "npx", "--offline", "vitest", "run")
		must(t, example, "npx", "--offline", "piverify", "--strict")
		if covered := strings.Join(lines("finder/coverage/pi.info"), " "); !strings.Contains(covered, "SF:index.ts") || strings.Contains(covered, "FNDA:0") {
			t.Errorf("the coverage is %s", covered)
		}
	})
}
