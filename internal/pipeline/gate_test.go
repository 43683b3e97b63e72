package pipeline

import (
	"crypto/sha512"
	"encoding/base64"
	"testing"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/testkit/testtree"
)

// listOf returns a publish-order.json that names one file with that content.
func listOf(file, content string) string {
	sum := sha512.Sum512([]byte(content))
	return `{"schemaVersion": 1, "packages": [{"file": "` + file + `", "integrity": "sha512-` +
		base64.StdEncoding.EncodeToString(sum[:]) + `"}]}`
}

func TestOutSparesTheRunsInputs(t *testing.T) {
	const tarball = "release/pi-a-0.9.0.tgz"
	list := listOf("pi-a-0.9.0.tgz", "bytes")
	for name, c := range map[string]struct {
		options Options
		config  string
		kept    bool
	}{
		"no input":                {Options{}, "", false},
		"a target":                {Options{Targets: []string{tarball}}, "", true},
		"the flag's baseline":     {Options{Baseline: "./" + tarball}, "", true},
		"the config's baseline":   {Options{}, "baseline: ../" + tarball, true},
		"a ready tarball to pack": {Options{}, "pack: {dir: ../release}", true},
		"a config with a mistake": {Options{}, "basline: ../" + tarball, true},
	} {
		t.Run(name, func(t *testing.T) {
			enterMonorepo(t, testtree.Files{tarball: "bytes", "release/publish-order.json": list, "a/piverify.yaml": c.config})
			c.options.Out = "release"
			err := newVerifier(c.options).planWithOut(t.Context())
			if fsx.Exists(tarball) != c.kept || fsx.Exists("release/publish-order.json") {
				t.Errorf("the tarball is kept: %t, the list: %t; %v", fsx.Exists(tarball), fsx.Exists("release/publish-order.json"), err)
			}
		})
	}
}
