package evidence

import (
	"maps"

	"github.com/piverify/piverify/report"
)

// Portability says what an install leans on, and how it went for users who install in another way.
type Portability struct {
	Scripts []InstallScript
	Links   []Link
	// WithoutScripts is the package as npm 12 installs it. It is tried on one Pi, if there are Scripts.
	WithoutScripts *Inspection
	// ByGit is tried on one Pi, if the README offers that route, and the package has a prepare script or ships what Git ignores.
	ByGit *GitInstall
}

// An InstallScript belongs to the package or to one that it depends on.
type InstallScript struct {
	// Package has the script. Through is the direct dependency that leads to it, or "" for the package's own.
	Package, Through string
	Name             string
	// Blocked says that npm declined to run it.
	Blocked bool
}

// A Link is a dependency on a Git repository or on a tarball's URL.
type Link struct {
	// Name is the dependency. Through is the direct dependency that is it, or that leads to it.
	Name, Through string
	Spec          string
	Optional      bool
}

// A GitInstall is an install of the checkout as from a Git host.
type GitInstall struct {
	// File and Line are where the README offers it.
	File string
	Line int
	// Pinned says that the offer names a tag or a branch, which may hold a build that the checkout ignores.
	Pinned bool
	// Fault is nil if the install succeeded.
	Fault *report.Finding
	// Lacks has the tarball's files that the install is without. If there are any, Inspection is how it loaded.
	Lacks      []string
	Inspection *Inspection
}

// InstallScripts returns the scripts that npm runs when it installs the package.
func (m Manifest) InstallScripts() map[string]string {
	scripts := m.Table("scripts")
	maps.DeleteFunc(scripts, func(name, _ string) bool { return name != "preinstall" && name != "install" && name != "postinstall" })
	return scripts
}
