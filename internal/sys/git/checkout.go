package git

import (
	"cmp"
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

// CloneNewer fills the empty folder to with the default branch of a clone's origin, and returns its short commit.
// That is "" if the clone, which it only reads, is at the same one.
func CloneNewer(ctx context.Context, clone, to string) (string, error) {
	origin, errOrigin := Run(ctx, clone, "config", "--get", "remote.origin.url")
	own, err := Commit(ctx, clone, "HEAD")
	if err = cmp.Or(errOrigin, err); err != nil {
		return "", err
	}
	if _, err := Run(ctx, to, "clone", "--quiet", "--depth=1", "--template=", "--", origin, "."); err != nil {
		return "", err
	}
	latest, err := Commit(ctx, to, "HEAD")
	if err != nil || latest == own {
		return "", err
	}
	return latest[:7], nil
}
