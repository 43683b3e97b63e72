package imports

import (
	"slices"

	"github.com/piverify/piverify/internal/source/syntax"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// noteWindowsFaults keeps those of the package's own code.
func (k *walk) noteWindowsFaults(v visit, module *syntax.Module) {
	file := k.relative(v.file)
	if module.TestsPlatform || !k.isOwn(v.file) || vendored.MatchString(file) {
		return
	}
	for _, fault := range module.Windows {
		// jiti and Bun take a path in import().
		if fault.Kind != syntax.ImportsPath || v.loader == node && !k.host.RunsTypeScript {
			k.graph.Windows = slicex.AppendNew(k.graph.Windows, WindowsFault{file, fault})
		}
	}
}

// dropPlatformTested takes out the faults of a file whose every importer tests the platform, and so may never call it on Windows.
func (k *walk) dropPlatformTested() {
	for file, requests := range k.importers {
		if !slices.ContainsFunc(requests, func(r request) bool { return !k.modules[r.file].module.TestsPlatform }) {
			k.graph.Windows = slices.DeleteFunc(k.graph.Windows, func(f WindowsFault) bool { return f.File == k.relative(file) })
		}
	}
}
