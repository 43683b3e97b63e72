package git

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// trust returns the options with which Git accepts a repository around dir that lies in a GitHub job's workspace.
// In a container job that folder belongs to another user, so Git would refuse it. Elsewhere Git's own check stands.
func trust(dir string) (options []string) {
	workspace := os.Getenv("GITHUB_WORKSPACE")
	if workspace == "" {
		return nil
	}
	workspace = fsx.Real(workspace)
	for dir = fsx.Real(dir); fsx.Within(workspace, dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if gitDir := filepath.Join(dir, ".git"); fsx.Exists(gitDir) {
			return []string{"-c", "safe.directory=" + filepath.ToSlash(dir), "-c", "safe.directory=" + filepath.ToSlash(gitDir)}
		}
	}
	return nil
}

// UploadPack returns the value of --upload-pack for a clone of dir. Git gives that program none of its own options.
func UploadPack(dir string) string {
	command := "git"
	for _, option := range trust(dir) {
		command += " '" + strings.ReplaceAll(option, "'", `'\''`) + "'"
	}
	return command + " upload-pack"
}
