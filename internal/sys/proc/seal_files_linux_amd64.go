package proc

import "golang.org/x/sys/unix"

// Newer architectures have only the forms that take a descriptor.
func init() {
	for _, number := range []uint32{unix.SYS_CHMOD, unix.SYS_CHOWN, unix.SYS_UTIME, unix.SYS_UTIMES} {
		attributeCalls[number] = byPath
	}
	attributeCalls[unix.SYS_LCHOWN] = byLink
	attributeCalls[unix.SYS_FUTIMESAT] = fileArgs{descriptor: 0, path: 1, flags: none}
}
