// Package pack turns a folder, a .tgz, a published version or a Git commit into
// the files that users would get.
//
// Its functions share one form of result. A fault of the package is a finding,
// and comes with no tarball. A mistake of the caller is a *report.InputError.
// Any other error means that the machine or the registry is at fault.
package pack

import (
	"cmp"
	"os"
	"time"
)

// The limits on a package, each far above what published Pi packages need.
// Past one, the package is not verified.
const (
	MaxTarballSize  = 512 << 20
	MaxUnpackedSize = 2 << 30
	MaxFiles        = 100_000
	MaxManifestSize = 4 << 20
)

// A Tarball is a package as its users get it.
type Tarball struct {
	// Path is the archive, inside Options.Scratch. It is empty for a Git commit.
	Path string
	// Integrity is the archive's SHA-512 in npm's form, or "git-" and the commit.
	Integrity string
	Size      int64
	// Files are sorted, use slashes, and lack the "package/" prefix.
	Files []string
	// Dir holds those files.
	Dir      string
	Manifest *Manifest
	// Packer names the program that packed a folder.
	Packer string
	// Publishing says that the folder was packed from its own prepublishOnly script, by the tool that is publishing it.
	Publishing bool
	// Repository is a private clone whose default branch is at Commit. Only Git sets them.
	Repository, Commit string
	// Notes are facts that the author should know and that are no fault.
	Notes []string
}

// Options says where and how to pack.
type Options struct {
	// Scratch is an empty folder for the tarball and its unpacked copy. The caller removes it.
	Scratch string
	// Command is a shell command to run in place of the packer. It writes a
	// tarball, or prepares Folder.
	Command string
	// Folder, relative to the package, is the folder to pack or the place of Command's tarball.
	Folder string
	// Root is the root of the package's monorepo, whose files say which packer it uses.
	Root string
	// Timeout bounds each program that runs. Zero means ten minutes.
	Timeout time.Duration
	// Offline keeps the packer from the network.
	Offline bool
	// Mark is a NAME=VALUE for the environment of pack scripts, by which the
	// caller can find those that outlive a process that was killed.
	Mark string
}

func (o Options) timeout() time.Duration { return cmp.Or(o.Timeout, 10*time.Minute) }

// Nested reports whether this process was started by a script of a package that
// is being packed. Packing from here could start that script again without end.
func Nested() bool { return os.Getenv(nestedVariable) != "" }
