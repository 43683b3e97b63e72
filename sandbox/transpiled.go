package sandbox

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// transpiled returns the slot's cache of transpiled code, and the place in the Home where Pi's loader looks for it.
func (h *Home) transpiled() (kept, used string) {
	return h.slot.cache("jiti-" + digest(cmp.Or(h.Runtime.Transpiler, h.Runtime.Entry))), filepath.Join(h.Temp, "jiti")
}

// lendTranspiled gives the Home that cache. Without it, Pi is only slower.
func (h *Home) lendTranspiled() {
	kept, used := h.transpiled()
	// An earlier run could have left a link here, which we must not write through.
	if info, err := os.Lstat(kept); err == nil && !info.IsDir() {
		_ = os.Remove(kept)
	}
	if makeDirs(kept) == nil {
		_ = fsx.LinkOrCopy(kept, used)
	}
}

// keepTranspiled takes back the cache of a Home that got a copy of it. The loader checks each entry that it uses.
func (h *Home) keepTranspiled() {
	kept, used := h.transpiled()
	if info, err := os.Lstat(used); err != nil || !info.IsDir() || h.Runtime.Protection.Confines() {
		return
	}
	entries, _ := os.ReadDir(used)
	for _, entry := range entries {
		_ = os.Rename(filepath.Join(used, entry.Name()), filepath.Join(kept, entry.Name()))
	}
}
