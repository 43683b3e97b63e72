// Piverify checks that a package for the Pi coding agent works for those who install it.
package main

import (
	"os"

	"github.com/piverify/piverify"
	"github.com/piverify/piverify/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr, piverify.Verify))
}
