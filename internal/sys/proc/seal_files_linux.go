package proc

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// A fileArgs says which arguments of a call name its file. A file is a path, which may be
// relative to a descriptor, or else that descriptor itself.
type fileArgs struct {
	descriptor, path int
	// flags may hold AT_SYMLINK_NOFOLLOW, and noFollow says that the call always acts as if it did.
	flags    int
	noFollow bool
}

// none stands for an argument that a call does not have.
const none = -1

var (
	byPath       = fileArgs{descriptor: none, path: 0, flags: none}
	byLink       = fileArgs{descriptor: none, path: 0, flags: none, noFollow: true}
	byDescriptor = fileArgs{descriptor: 0, path: none, flags: none}
)

// attributeCalls change a file in ways that Landlock does not restrict.
var attributeCalls = map[uint32]fileArgs{
	unix.SYS_FCHMOD:       byDescriptor,
	unix.SYS_FCHMODAT:     {descriptor: 0, path: 1, flags: none},
	unix.SYS_FCHMODAT2:    {descriptor: 0, path: 1, flags: 3},
	unix.SYS_FCHOWN:       byDescriptor,
	unix.SYS_FCHOWNAT:     {descriptor: 0, path: 1, flags: 4},
	unix.SYS_UTIMENSAT:    {descriptor: 0, path: 1, flags: 3},
	unix.SYS_SETXATTR:     byPath,
	unix.SYS_LSETXATTR:    byLink,
	unix.SYS_FSETXATTR:    byDescriptor,
	unix.SYS_REMOVEXATTR:  byPath,
	unix.SYS_LREMOVEXATTR: byLink,
	unix.SYS_FREMOVEXATTR: byDescriptor,
	unix.SYS_TRUNCATE:     byPath, // Landlock covers it from Linux 6.2 on
}

func (s *supervisor) changeAttributes(c *call, args fileArgs) unix.Errno {
	descriptor, path := c.base(args.descriptor), ""
	if args.path != none && c.args[args.path] != 0 {
		var readable bool
		if path, readable = c.text(args.path); !readable {
			return unix.EACCES
		}
	}
	noFollow := args.noFollow || args.flags != none && c.int(args.flags)&unix.AT_SYMLINK_NOFOLLOW != 0
	file, errno := c.resolve(descriptor, path, !noFollow)
	// The system's devices can be written to, but are not the sandbox's own.
	if errno == 0 && (!s.canWrite(file) || filepath.Dir(file) == "/dev" || s.isOthersTerminal(c, file)) {
		return s.refuse(Refusal{Kind: RefusedWrite, Target: file}, unix.EACCES)
	}
	return errno
}

// base returns the descriptor in an argument, to which a path is relative.
func (c *call) base(arg int) int {
	if arg == none {
		return unix.AT_FDCWD
	}
	return c.int(arg)
}

// isOthersTerminal reports whether a path names a terminal of which no sealed process holds either end.
func (s *supervisor) isOthersTerminal(c *call, path string) bool {
	index, isTerminal := strings.CutPrefix(path, terminals)
	if !isTerminal || index == "ptmx" {
		return false
	}
	for _, pid := range processes(func(pid int) bool { return s.isSealed(c, pid) }) {
		descriptors, _ := filepath.Glob("/proc/" + strconv.Itoa(pid) + "/fd/*")
		for _, descriptor := range descriptors {
			file, _ := os.Readlink(descriptor)
			if file == path || filepath.Base(file) == "ptmx" && procField(pid, "fdinfo/"+filepath.Base(descriptor), "tty-index") == index {
				return false
			}
		}
	}
	return true
}

// terminals starts the path of each pseudo-terminal.
const terminals = "/dev/pts/"

func (s *supervisor) canWrite(path string) bool {
	return slices.ContainsFunc(s.writable, func(tree string) bool { return fsx.Within(tree, path) })
}

// resolve returns the real path of the file that the caller means by a descriptor and a path.
func (c *call) resolve(descriptor int, path string, follow bool) (string, unix.Errno) {
	base := c.file("cwd")
	if descriptor != unix.AT_FDCWD {
		base = c.file("fd/" + strconv.Itoa(descriptor))
	}
	switch rest, own := strings.CutPrefix(path, "/proc/self/"); {
	case own:
		path = c.file(rest)
	case path == "":
		path, follow = base, true
	case !filepath.IsAbs(path):
		path = base + "/" + path // Join would drop a ".." without following links
	}
	flags := unix.O_PATH | unix.O_CLOEXEC
	if !follow {
		flags |= unix.O_NOFOLLOW
	}
	fd, err := unix.Open(path, flags, 0)
	if errno, failed := errors.AsType[unix.Errno](err); failed {
		return "", errno
	}
	defer func() { _ = unix.Close(fd) }()
	resolved, _ := os.Readlink("/proc/self/fd/" + strconv.Itoa(fd))
	return resolved, 0
}
