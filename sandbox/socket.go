package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// The path of a Unix socket holds 104 bytes on macOS and 108 on Linux, so a sandbox's
// folders must not be longer than those that users have.
const (
	socketPathMax = 103
	// usersTempMax is the length of TMPDIR on macOS, and usersHomeMax that of an ordinary HOME.
	usersTempMax, usersHomeMax = 48, 20
	// linkPrefix starts the name of a short link to a slot.
	linkPrefix = "l-"
)

// shorten gives a slot with a long path a short link, through which its processes get their TMPDIR.
// Without one, only a package that has a long socket path is affected, and Blame explains that.
func (s *Slot) shorten() {
	root := filepath.Join(shortTemp, rootName())
	if shortTemp == "" || len(s.run("h99", "tmp")) <= usersTempMax || makePrivate(root) != nil {
		return
	}
	links, _ := filepath.Glob(filepath.Join(root, linkPrefix+"*"))
	for _, link := range links {
		if !fsx.Exists(link) {
			_ = os.Remove(link) // its run has gone
		}
	}
	link := filepath.Join(root, linkPrefix+digest(s.dir))
	_ = os.Symlink(s.run(), link) // a killed run may have left the same one
	if target, _ := os.Readlink(link); target == s.run() {
		s.shortRun = link
	}
}

// short returns the shortest name of a path in the slot's run.
func (s *Slot) short(path string) string {
	if s.shortRun == "" {
		return path
	}
	return s.shortRun + strings.TrimPrefix(path, s.run())
}

// socketFailure matches how Node fails on a path that is too long: it refuses it, or in older versions cuts it short.
var socketFailure = regexp.MustCompile(`\b(?:listen|connect) (?:EINVAL|ENAMETOOLONG|EADDRINUSE|EACCES)\b[^/\n]*(/[^\n]*)`)

// Blame returns an error if what a process threw shows a socket that would have
// fitted in a user's folders, and did not in the Home's.
func (h *Home) Blame(thrown string) error {
	for _, match := range socketFailure.FindAllStringSubmatch(thrown, -1) {
		for dir, usual := range map[string]int{h.Dir: usersHomeMax, h.Project: 2 * usersHomeMax, h.Temp: usersTempMax} {
			rest, inside := strings.CutPrefix(match[1], dir)
			if rest, _, _ = strings.Cut(rest, " "); inside && len(dir+rest) > socketPathMax && usual+len(rest) <= socketPathMax {
				return fmt.Errorf("the path of %s is too long for the package's sockets\n  fix: set TMPDIR to a short one, such as /tmp", filepath.Dir(filepath.Dir(h.slot.dir)))
			}
		}
	}
	return nil
}
