package pack

import (
	"context"
	"fmt"
	"os"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/untar"
	"github.com/piverify/piverify/report"
)

// CheckFile returns what File would find wrong with a tarball's format and manifest, and unpacks nothing.
func CheckFile(path string) ([]report.Finding, error) {
	if err := checkRegular(path); err != nil {
		return nil, err
	}
	archive, err := os.Open(path)
	if err != nil {
		return nil, describe(path, err)
	}
	defer func() { _ = archive.Close() }()
	files, err := untar.Peek(archive, manifestFile)
	if err != nil {
		return nil, asMistake(describe(path, err))
	}
	data, found := files[manifestFile]
	if !found {
		return nil, asMistake(lacksManifest(path))
	}
	manifest, findings := parseManifest(data)
	if manifest != nil {
		findings = manifest.identityFaults()
	}
	return findings, nil
}

// CheckGit returns the error with which Git would refuse the folder.
func CheckGit(ctx context.Context, dir string) error {
	_, err := headOf(ctx, fsx.Real(dir))
	return err
}

func lacksManifest(label string) error {
	return fmt.Errorf("%s %w: its top folder has no package.json", label, errNotPackage)
}
