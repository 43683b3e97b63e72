package pack

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/report"
)

const (
	diskFix     = "free some space, or point TMPDIR at a disk that has room"
	detailLines = 30
)

var (
	diskTrouble = regexp.MustCompile(`(?i)\b(ENOSPC|EDQUOT|NoSpaceLeft)\b|no space left on device|disk quota exceeded|not enough space on the disk`)
	// notInstalled is how pnpm, bun and Yarn say that they learn siblings' versions from an install.
	notInstalled = regexp.MustCompile(`CANNOT_RESOLVE_WORKSPACE_PROTOCOL|Failed to resolve workspace version|` +
		`(?i:catalogs require a lockfile)|doesn't seem to (have been installed|be present in your lockfile)|Couldn't find the node_modules state file`)
	// packerUnusable is how a packer, or Corepack in front of it, says that it cannot run on this machine.
	packerUnusable = regexp.MustCompile(`current global version of Yarn|requires at least Node\.js|` +
		`Error when performing the request|Network access disabled by the environment|Cannot find matching keyid|` +
		`EBADDEVENGINES|ERR_PNPM_(BAD_PM_VERSION|BAD_CONFIG_DEP|UNSUPPORTED_ENGINE)|env: .?node.?: No such file|cache folder contains root-owned files`)
	brokenWorkspace = regexp.MustCompile(`Exit prior to config file resolving|\b(EJSONPARSE|EDUPLICATEWORKSPACE)\b`)
	missingProgram  = regexp.MustCompile(`(?m): (command )?not found|is not recognized as an internal or external command|Cannot find (module|package) '[^./]`)
)

// blame turns a packer's failure into the package's finding or the machine's error.
func (p packing) blame(label string, result proc.Result, err error) ([]report.Finding, error) {
	output := result.Output()
	detail := proc.Excerpt(output, detailLines)
	var timeout *proc.TimeoutError
	switch {
	case errors.As(err, &timeout) && (p.manifest.RunsScripts() || p.Command != ""):
		return p.failure(fmt.Sprintf("%s did not end within %s.", label, timeout.After),
			"make the pack scripts end by themselves: no watch mode and no prompt.", detail), nil
	case err != nil:
		return nil, fmt.Errorf("cannot run %s: %w", label, err)
	case diskTrouble.MatchString(output):
		return nil, fmt.Errorf("the disk filled up during %s; %s\n%s", label, diskFix, detail)
	case notInstalled.MatchString(output):
		return nil, fmt.Errorf("%s needs the workspace to be installed; run your package manager's `install` in its root first\n%s", label, detail)
	case packerUnusable.MatchString(output):
		return nil, fmt.Errorf("%s cannot run on this machine; set up the package manager and Node.js that the project asks for\n%s", label, detail)
	}
	fix := "run it in the package's folder and correct what it reports."
	if missingProgram.MatchString(output) {
		fix = "install the package's development dependencies first, or add the missing one to them."
	}
	return p.failure(fmt.Sprintf("%s failed with exit code %d.", label, result.ExitCode), fix, detail), nil
}

// failure places the finding at the last pack script that the output shows to have started.
func (p packing) failure(message, fix, detail string) []report.Finding {
	finding := report.PackFailed.Finding(message, fix)
	finding.Detail = detail
	if p.Command != "" {
		return []report.Finding{finding}
	}
	line := 0
	for _, name := range p.manifest.packScripts() {
		if line == 0 || strings.Contains(detail, p.manifest.Scripts[name]) {
			line = p.manifest.Line("scripts", name)
		}
	}
	return []report.Finding{finding.At(manifestFile, line)}
}
