package testkit

import (
	"testing"

	"github.com/piverify/piverify/internal/host/toolchain"
)

// Compiler returns the real TypeScript compiler from the product's own cache,
// which fetches it on first use. It skips the test under -short.
func Compiler(t testing.TB) toolchain.Compiler {
	t.Helper()
	if testing.Short() {
		t.Skip("needs the real compiler")
	}
	if errCache != nil {
		t.Fatal(errCache)
	}
	compiler, err := cache.Compiler(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return compiler
}
