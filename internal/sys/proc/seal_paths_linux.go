package proc

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// A pathArg says which argument of a call is a path, and which is the descriptor that it is relative to.
type pathArg struct {
	descriptor, path int
	role             pathRole
}

// A pathRole is zero for a path that needs no special treatment.
type pathRole int

// The zero value is any other use of a file.
const (
	// asked is a file that the call only asks about.
	asked pathRole = iota + 1
	// opened is a file to open or watch.
	opened
	// linkTarget is the text of a new symbolic link.
	linkTarget
	// socketAddress may be that of a Unix socket. The next argument is its length.
	socketAddress
)

func plain(path int) pathArg { return pathArg{descriptor: none, path: path} }

func at(descriptor int) pathArg { return pathArg{descriptor: descriptor, path: descriptor + 1} }

// pathCalls are the calls that take a path, beside attributeCalls.
var pathCalls = map[uint32][]pathArg{
	unix.SYS_OPENAT:            {{descriptor: 0, path: 1, role: opened}},
	unix.SYS_OPENAT2:           {{descriptor: 0, path: 1, role: opened}},
	unix.SYS_INOTIFY_ADD_WATCH: {{descriptor: none, path: 1, role: opened}},
	unix.SYS_NEWFSTATAT:        {{descriptor: 0, path: 1, role: asked}},
	unix.SYS_STATX:             {{descriptor: 0, path: 1, role: asked}},
	unix.SYS_STATFS:            {plain(0)},
	unix.SYS_FACCESSAT:         {{descriptor: 0, path: 1, role: asked}},
	unix.SYS_FACCESSAT2:        {{descriptor: 0, path: 1, role: asked}},
	unix.SYS_READLINKAT:        {{descriptor: 0, path: 1, role: asked}},
	unix.SYS_GETXATTR:          {plain(0)},
	unix.SYS_LGETXATTR:         {plain(0)},
	unix.SYS_LISTXATTR:         {plain(0)},
	unix.SYS_LLISTXATTR:        {plain(0)},
	unix.SYS_MKDIRAT:           {at(0)},
	unix.SYS_MKNODAT:           {at(0)},
	unix.SYS_UNLINKAT:          {at(0)},
	unix.SYS_RENAMEAT:          {at(0), at(2)},
	unix.SYS_RENAMEAT2:         {at(0), at(2)},
	unix.SYS_LINKAT:            {at(0), at(2)},
	unix.SYS_SYMLINKAT:         {{descriptor: none, path: 0, role: linkTarget}, at(1)},
	unix.SYS_CHDIR:             {plain(0)},
	unix.SYS_EXECVE:            {plain(0)},
	unix.SYS_EXECVEAT:          {at(0)},
	unix.SYS_BIND:              {{descriptor: none, path: 1, role: socketAddress}},
	unix.SYS_CONNECT:           {{descriptor: none, path: 1, role: socketAddress}},
	unix.SYS_SENDTO:            {{descriptor: none, path: 4, role: socketAddress}},
}

// A namedPath is a path that a call has been given.
type namedPath struct {
	pathArg
	// file is clean and absolute. slash is "/" if the path ended in one, which asks for a folder.
	file, slash string
	// place is where the file really lies, if it is moved.
	place string
}

// paths returns a call's paths, but for those that are relative to an open folder, which was moved when it was opened.
func (c *call) paths(args []pathArg) (paths []namedPath) {
	for _, arg := range args {
		path := c.path(arg)
		if !filepath.IsAbs(path) {
			if path == "" || arg.role == linkTarget || c.base(arg.descriptor) != unix.AT_FDCWD {
				continue
			}
			dir, _ := os.Readlink(c.file("cwd"))
			path = dir + "/" + path
		}
		paths = append(paths, namedPath{pathArg: arg, file: filepath.Clean(path), slash: path[len(strings.TrimSuffix(path, "/")):]})
	}
	return paths
}

// path is empty where there is none to read.
func (c *call) path(arg pathArg) string {
	if arg.role != socketAddress {
		path, _ := c.text(arg.path)
		return path
	}
	address := c.memory(c.args[arg.path], uint64(uint32(c.args[arg.path+1])))
	if len(address) <= 2 || binary.NativeEndian.Uint16(address) != unix.AF_UNIX {
		return ""
	}
	path, _, _ := strings.Cut(string(address[2:]), "\x00")
	return path
}

// moved returns those of the paths that lie elsewhere. A shared folder itself is moved
// only to be listed, because the way to the sandbox and to its other exceptions leads through it.
func (s *supervisor) moved(c *call, paths []namedPath) (moved []namedPath) {
	for _, path := range paths {
		place, elsewhere := s.Moves.Place(path.file)
		switch {
		case !elsewhere || path.role != opened && s.Moves.Folders[path.file] != "":
		case path.role == asked && isAbsent(place) && isAbsent(path.file): // The answer is the same, and Pi asks for many such.
		case c.number == unix.SYS_CONNECT && isAbsent(place): // It is another's server or none, and a refusal says which.
		default:
			path.place = place + path.slash
			moved = append(moved, path)
		}
	}
	return moved
}

func isAbsent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, os.ErrNotExist)
}

// argument returns what the call is to be given in place of the path.
func (p namedPath) argument() []byte {
	var family []byte
	if p.role == socketAddress {
		family = binary.NativeEndian.AppendUint16(nil, unix.AF_UNIX)
	}
	return append(append(family, p.place...), 0)
}
