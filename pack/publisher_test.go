package pack_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/testkit/testtree"
	"github.com/piverify/piverify/pack"
)

func TestThePublishingToolPacks(t *testing.T) {
	needsNPM(t)
	dir := testtree.New(t, testtree.Files{"package.json": demo, "pnpm-lock.yaml": ""})
	t.Setenv("npm_lifecycle_event", "prepublishOnly")
	t.Setenv("npm_command", "publish")
	t.Setenv("npm_package_json", filepath.Join(dir, "package.json"))
	t.Setenv("npm_execpath", "/lib/node_modules/npm/bin/npm-cli.js")
	t.Setenv("npm_config_user_agent", "pnpm/12.30.1 npm/? node/? linux x64") // as when a pnpm script runs npm publish
	options := pack.Options{Command: "exit 1"}
	tarball := mustPack(t, dir, options)
	if !tarball.Publishing || tarball.Packer != "npm" || !strings.Contains(strings.Join(tarball.Notes, ""), "`npm publish` is what is running") {
		t.Errorf("tarball = %+v", tarball)
	}

	for name, value := range map[string]string{
		"npm_command": "run-script", "npm_package_json": filepath.Join(dir, "sibling", "package.json"), "npm_lifecycle_event": "test",
	} {
		t.Run("not with another "+name, func(t *testing.T) {
			t.Setenv(name, value)
			_, findings, err := packDir(t, dir, options)
			wantPackFailed(t, findings, err)
		})
	}
}
