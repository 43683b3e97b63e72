package toolchain

import (
	"slices"
	"testing"
)

func TestOfficialArchives(t *testing.T) {
	for want, system := range map[string]string{
		"node-v24.1.0-linux-x64.tar.gz":        nodeSystem("linux", "amd64", false),
		"node-v24.1.0-linux-arm64-musl.tar.gz": nodeSystem("linux", "arm64", true),
		"node-v24.1.0-darwin-arm64.tar.gz":     nodeSystem("darwin", "arm64", false),
		"node-v24.1.0-win-x64.zip":             nodeSystem("windows", "amd64", false),
	} {
		if got := archiveName("24.1.0", system); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	const index = `[{"version": "v24.2.0", "files": ["headers", "linux-arm64-musl"]}, {"version": "v24.1.0", "files": ["linux-x64-musl"], "lts": "Name"}]`
	if got := officialOffers(index, "linux-x64-musl"); !slices.Equal(got, []offer{{"24.1.0", true}}) {
		t.Errorf("the offers for musl are %v", got)
	}
}
