// Package git runs Git on the author's repository.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/sys/excerpt"
	"github.com/piverify/piverify/internal/sys/proc"
)

// A RefusedError is Git's own answer to a command that it could not carry out.
type RefusedError struct{ Command, Output string }

func (e *RefusedError) Error() string { return fmt.Sprintf("`git %s` failed: %s", e.Command, e.Output) }

// hookState matches the variables with which a Git hook would aim every command at its own repository and index.
var hookState = regexp.MustCompile(`^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|PREFIX)=`)

// Run runs Git in dir and returns its output without the last line break.
func Run(ctx context.Context, dir string, args ...string) (string, error) {
	var output bytes.Buffer
	result, err := proc.Run(ctx, proc.Spec{
		Name:   "git " + args[0],
		Path:   "git",
		Args:   append(trust(dir), args...),
		Dir:    dir,
		Env:    append(slices.DeleteFunc(os.Environ(), hookState.MatchString), "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C"),
		Stdout: &output,
	})
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("git is not on PATH; install Git")
	case err != nil:
		return "", err
	case result.ExitCode != 0:
		return "", &RefusedError{Command: args[0], Output: excerpt.Of(result.Output(), 10)}
	}
	return strings.TrimSuffix(output.String(), "\n"), nil
}

// List is Run for a command that was given -z.
func List(ctx context.Context, dir string, args ...string) ([]string, error) {
	output, err := Run(ctx, dir, args...)
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 }), err
}

// Refused reports whether err is Git's answer, and no failure to run it.
func Refused(err error) bool {
	var refused *RefusedError
	return errors.As(err, &refused)
}
