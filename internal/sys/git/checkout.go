package git

import (
	"context"
	"os"
)

// Commit returns the commit that a ref names in the repository around dir.
func Commit(ctx context.Context, dir, ref string) (string, error) {
	return Run(ctx, dir, "rev-parse", "--verify", "--end-of-options", ref+"^{commit}")
}

// Checkout makes the empty folder to a repository with one commit of the repository at top, which it only reads.
func Checkout(ctx context.Context, top, commit, to string) error {
	for _, args := range [][]string{
		{"init", "--quiet", "--template="},
		{"config", "core.hooksPath", os.DevNull},
		{"-c", "protocol.version=2", "fetch", "--quiet", "--depth=1", "--no-tags", "--upload-pack=" + UploadPack(top), "--", top, commit},
		{"checkout", "--quiet", "-B", "main", commit},
	} {
		if _, err := Run(ctx, to, args...); err != nil {
			return err
		}
	}
	return nil
}
