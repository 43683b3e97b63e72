package pi

import (
	"context"
	"errors"

	"github.com/piverify/piverify/internal/sys/excerpt"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/sandbox"
)

// CommitProject makes a Home's project a Git repository, with one commit on a branch.
func CommitProject(ctx context.Context, home *sandbox.Home, branch string) error {
	for _, args := range [][]string{
		{"init", "--quiet", "--initial-branch", branch},
		{"config", "user.name", "piverify"},
		{"config", "user.email", "piverify@example.invalid"},
		{"add", "--all"},
		{"commit", "--quiet", "--allow-empty", "--no-verify", "--no-gpg-sign", "--message", "Initial commit"},
	} {
		spec := Command(home, "git "+args[0])
		spec.Path, spec.Args, spec.Timeout = "git", args, DefaultTimeout
		result, err := proc.Run(ctx, spec)
		if err != nil {
			return err
		}
		if result.ExitCode != 0 {
			return errors.New(excerpt.Of(result.Output(), 5))
		}
	}
	return nil
}
