// Package testkit has what the tests of several packages share: real Pi
// installs, and an npm registry on loopback.
package testkit

import (
	"os"
	"testing"

	"github.com/piverify/piverify/internal/host/toolchain"
)

// The cache is opened before any test changes the environment, and stays open
// so that no clean-up takes a Pi from under the test binary.
var cache, errCache = toolchain.Open(toolchain.Options{})

// RunsSlow reports whether to run the slow tests, which try a capability under more conditions.
func RunsSlow() bool { return os.Getenv("PIVERIFY_TEST_SLOW") != "" && !testing.Short() }

// SkipUnlessSlow skips a test unless the slow ones are asked for.
func SkipUnlessSlow(t testing.TB) {
	t.Helper()
	if !RunsSlow() {
		t.Skip("is slow; set PIVERIFY_TEST_SLOW=1")
	}
}

// Pi returns a real Pi from the product's own cache, which installs it on
// first use. It skips the test under -short.
func Pi(t testing.TB, spec string) *toolchain.Pi {
	t.Helper()
	if testing.Short() {
		t.Skip("needs a real Pi")
	}
	if errCache != nil {
		t.Fatal(errCache)
	}
	releases, err := cache.Resolve(t.Context(), []string{spec})
	if err != nil {
		t.Fatal(err)
	}
	pi, err := cache.Get(t.Context(), releases[len(releases)-1])
	if err != nil {
		t.Fatal(err)
	}
	return pi
}

// UnderWine reports whether .ci/wine has started the tests.
func UnderWine() bool { return os.Getenv("PIVERIFY_TEST_WINE") != "" }
