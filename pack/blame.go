package pack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/piverify/piverify/internal/sys/excerpt"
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
		`registry signature could not be verified|Failed to switch pnpm|This project is configured to use|` +
		`Error when performing the request|Network access disabled by the environment|Cannot find matching keyid|` +
		`EBADDEVENGINES|ERR_PNPM_(BAD_PM_VERSION|BAD_CONFIG_DEP|UNSUPPORTED_ENGINE)|env: .?node.?: No such file|cache folder contains root-owned files`)
	missingPackage  = regexp.MustCompile(`Cannot find (module|package) '[^./]`)
	brokenWorkspace = regexp.MustCompile(`Exit prior to config file resolving|\b(EJSONPARSE|EDUPLICATEWORKSPACE)\b`)
)

// blame turns a packer's failure into the package's finding or the machine's error.
func (p packing) blame(ctx context.Context, spec proc.Spec, result proc.Result, err error) ([]report.Finding, error) {
	label, output := spec.Name, result.Output()
	detail := excerpt.Of(output, detailLines)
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
		return nil, cannotRun(label, detail)
	}
	if err := p.unreadyMachine(ctx, spec, output); err != nil {
		return nil, err
	}
	fix := "run it in the package's folder and correct what it reports."
	if lackedProgram(output) != "" || missingPackage.MatchString(output) {
		fix = "add what is missing to devDependencies, and install it."
	}
	return p.failure(fmt.Sprintf("%s failed with exit code %d.", label, result.ExitCode), fix, detail), nil
}

// unreadyMachine returns an error if packing failed for want of an install, or of a package manager that starts.
func (p packing) unreadyMachine(ctx context.Context, spec proc.Spec, output string) error {
	program := lackedProgram(output)
	if program == "node" || isPacker(program) {
		return fmt.Errorf("%s needs %s, which is not on PATH; install it", spec.Name, program)
	}
	if name := p.lackedDependency(output); name != "" {
		tool, _ := detectPacker(p.dir, p.Root)
		return fmt.Errorf("%s needs %s, and the development dependencies are not installed; run `%s install` first", spec.Name, name, tool.program)
	}
	if p.Command != "" {
		spec.Path, _, _ = strings.Cut(p.Command, " ")
	}
	if !isPacker(spec.Path) || brokenWorkspace.MatchString(output) {
		return nil
	}
	// This runs none of the package's code, so its failure is the machine's whatever the words.
	spec.Args = []string{"--version"}
	result, err := proc.Run(ctx, spec)
	if err == nil && result.ExitCode != 0 {
		return cannotRun(spec.Name, excerpt.Of(result.Output(), detailLines))
	}
	return err
}

func cannotRun(label, detail string) error {
	fix := "set up the package manager and Node.js that the project asks for"
	if os.Getenv("NODE_OPTIONS") != "" {
		fix = "check NODE_OPTIONS, and " + fix
	}
	return fmt.Errorf("%s cannot run on this machine; %s\n%s", label, fix, detail)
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
