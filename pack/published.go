package pack

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/sys/excerpt"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/report"
)

var notPublished = regexp.MustCompile(`\bcode (E404|ETARGET|ENOVERSIONS|EINVALIDTAGNAME)\b`)

// Published fetches npm:NAME[@VERSION] from the user's registry, with npm and
// its settings in the working folder. VERSION may be a range or a dist-tag.
func Published(ctx context.Context, spec string, options Options) (*Tarball, []report.Finding, error) {
	if err := CheckSpec(spec); err != nil {
		return nil, nil, err
	}
	name, version := SplitSpec(strings.TrimPrefix(spec, "npm:"))
	output := filepath.Join(fsx.Real(options.Scratch), "output")
	if err := os.MkdirAll(output, 0o755); err != nil {
		return nil, nil, fmt.Errorf("cannot fetch %s: %w; %s", spec, err, diskFix)
	}
	defer func() { _ = fsx.RemoveAll(output) }()
	if err := download(ctx, name+"@"+cmp.Or(version, "latest"), output, options); err != nil {
		return nil, nil, err
	}
	written := archivesIn(output)
	if len(written) != 1 {
		return nil, nil, fmt.Errorf("npm wrote no tarball for %s; check that `npm pack %s` works", spec, name)
	}
	return adopt(ctx, written[0], spec, options)
}

// CheckSpec refuses what npm would take for a path, a URL or a flag, since it would run what it found there.
func CheckSpec(spec string) error {
	name, version := SplitSpec(strings.TrimPrefix(spec, "npm:"))
	if !namePattern.MatchString(name) || strings.HasPrefix(name, "-") ||
		strings.ContainsAny(version, `:/\`) || strings.HasPrefix(version, ".") || IsArchive(version) {
		return &report.InputError{Message: spec + " names no published package", Fix: "write npm:NAME or npm:NAME@VERSION."}
	}
	return nil
}

func download(ctx context.Context, spec, output string, options Options) error {
	program, err := npm.Find()
	if err != nil {
		return err
	}
	result, err := proc.Run(ctx, proc.Spec{
		Name: "npm to fetch " + spec,
		Path: program,
		// By default npm waits for minutes on a registry that is down.
		Args: append(npmPacker.args(output), "--ignore-scripts", "--fetch-retries=1",
			"--fetch-retry-mintimeout=500", "--fetch-retry-maxtimeout=500", "--fetch-timeout=20000", spec),
		Env:     environment(options.Offline),
		Timeout: options.timeout(),
	})
	detail := excerpt.Of(result.Output(), detailLines)
	switch {
	case err != nil || result.ExitCode == 0:
		return err
	case diskTrouble.MatchString(detail):
		return fmt.Errorf("the disk filled up while fetching %s; %s", spec, diskFix)
	case options.Offline:
		return fmt.Errorf("%s is not in npm's cache; run once without --offline", spec)
	case notPublished.MatchString(detail):
		return &report.InputError{Message: "the registry has no " + spec, Fix: "check the name and the version with `npm view`; a private package needs `npm login`."}
	}
	if fault := npm.Blame(result.Output()); fault != nil {
		return fmt.Errorf("cannot fetch %s: %w", spec, fault)
	}
	return fmt.Errorf("cannot fetch %s; check the network and npm's registry and login\n%s", spec, detail)
}

// SplitSpec splits NAME[@VERSION], where the name may have a scope.
func SplitSpec(spec string) (name, version string) {
	if at := strings.Index(spec[min(1, len(spec)):], "@"); at >= 0 {
		return spec[:at+1], spec[at+2:]
	}
	return spec, ""
}
