package installed

import (
	"context"
	"errors"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/pack"
)

var (
	// gitSource matches the forms of a Git source that Pi takes. The groups are the host and the path, which is without its ref.
	gitSource = regexp.MustCompile(`^(?:git:\s*(?:\w+://)?|(?:https?|ssh)://)/*(?:[^@/]+@)?([^:/]+)(?::\d+)?[:/]([^@#]+?)(?:\.git)?/?(?:[@#].*)?$`)
	login     = regexp.MustCompile(`://[^/@]+@`)
)

// locate finds the folder in which Pi has put a package of the settings.
func (s scope) locate(ctx context.Context, source string) item {
	it := item{source: login.ReplaceAllString(source, "://")}
	if spec, isNPM := strings.CutPrefix(source, "npm:"); isNPM {
		it.published, _ = pack.SplitSpec(strings.TrimSpace(spec))
		it.dir = filepath.Join(s.dir, "npm", "node_modules", it.published)
		if !fsx.Exists(it.dir) {
			it.dir = filepath.Join(globalModules(ctx), it.published)
		}
	} else if match := gitSource.FindStringSubmatch(source); match != nil {
		it.dir, it.cloned = cloneIn(filepath.Join(s.dir, "git"), match[1], match[2]), true
	} else if it.dir = s.resolve(source); fsx.IsFile(it.dir) {
		it = extensionItem(it.dir, it.dir)
	}
	if it.dir = fsx.Real(it.dir); !fsx.Exists(it.dir) {
		it.trouble = errors.New("Pi's settings name it, and it is not installed\n  fix: start pi, which installs it, or run `pi remove`") //nolint:staticcheck // Pi is a name
	}
	return it
}

// cloneIn also knows the short forms, in which the host is GitHub or lacks its ending.
func cloneIn(root, host, path string) string {
	for _, dir := range []string{filepath.Join(root, host+".com", path), filepath.Join(root, "github.com", host, path)} {
		if !strings.Contains(host, ".") && fsx.Exists(dir) {
			return dir
		}
	}
	return filepath.Join(root, host, path)
}

// globalModules returns the folder into which Pi installed before 0.75, where later ones still look.
func globalModules(ctx context.Context) string {
	program, _ := npm.Find() // Without npm, the verification says what to do.
	result, _ := proc.Run(ctx, proc.Spec{Path: program, Args: []string{"root", "--global", "--logs-max=0", "--no-update-notifier"}})
	return strings.TrimSpace(result.Stdout)
}
