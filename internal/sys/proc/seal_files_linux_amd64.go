package proc

import "golang.org/x/sys/unix"

// Newer architectures have only the forms that take a descriptor.
func init() {
	for _, number := range []uint32{unix.SYS_CHMOD, unix.SYS_CHOWN, unix.SYS_UTIME, unix.SYS_UTIMES} {
		attributeCalls[number] = byPath
	}
	attributeCalls[unix.SYS_LCHOWN] = byLink
	attributeCalls[unix.SYS_FUTIMESAT] = fileArgs{descriptor: 0, path: 1, flags: none}

	for _, number := range []uint32{unix.SYS_CREAT, unix.SYS_MKDIR, unix.SYS_MKNOD, unix.SYS_RMDIR, unix.SYS_UNLINK} {
		pathCalls[number] = []pathArg{plain(0)}
	}
	for _, number := range []uint32{unix.SYS_STAT, unix.SYS_LSTAT, unix.SYS_ACCESS, unix.SYS_READLINK} {
		pathCalls[number] = []pathArg{{descriptor: none, path: 0, role: asked}}
	}
	pathCalls[unix.SYS_OPEN] = []pathArg{{descriptor: none, path: 0, role: opened}}
	pathCalls[unix.SYS_RENAME] = []pathArg{plain(0), plain(1)}
	pathCalls[unix.SYS_LINK] = []pathArg{plain(0), plain(1)}
	pathCalls[unix.SYS_SYMLINK] = []pathArg{{descriptor: none, path: 0, role: linkTarget}, plain(1)}
}
