package pi

import (
	"cmp"

	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/sandbox"
)

// RuntimeOf describes a Pi of the cache to the sandbox.
func RuntimeOf(p *toolchain.Pi) sandbox.Runtime {
	return sandbox.Runtime{
		Version: p.Version, Entry: p.Entry, Node: p.Node, NPM: p.NPM, PackageDir: p.PackageDir, DataDir: p.DataDir,
		Read:       []string{p.Root, p.SourceRoot, p.NodeRoot, p.NPMRoot},
		Transpiler: cmp.Or(p.Resolved["jiti"], p.Resolved["@mariozechner/jiti"]),
		Protection: sandbox.SystemProtection(),
	}
}
