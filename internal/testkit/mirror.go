package testkit

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing/fstest"
)

// A NodeRelease is a release on a Node mirror.
type NodeRelease struct {
	Version string
	LTS     bool
	// Files are as for Archive, such as bin/node.
	Files map[string]string
	// Tampered makes the archive differ from its published checksum.
	Tampered bool
}

// NodeMirror starts a loopback server laid out like nodejs.org/dist, for Linux and macOS.
func NodeMirror(releases ...NodeRelease) (*httptest.Server, error) {
	site := fstest.MapFS{}
	var index []string
	for _, release := range releases {
		lts := map[bool]string{true: `"Name"`, false: "false"}[release.LTS]
		index = append(index, fmt.Sprintf(`{"version": "v%s", "lts": %s}`, release.Version, lts))
		top := fmt.Sprintf("node-v%s-%s-%s", release.Version, runtime.GOOS, cmp.Or(map[string]string{"amd64": "x64"}[runtime.GOARCH], runtime.GOARCH))
		archive, err := Archive(top, release.Files)
		if err != nil {
			return nil, err
		}
		sums := fmt.Appendf(nil, "%x  %s.tar.xz\n%x  %s.tar.gz\n", sha256.Sum256(nil), top, sha256.Sum256(archive), top)
		if release.Tampered {
			archive = append(archive, 0)
		}
		site["v"+release.Version+"/SHASUMS256.txt"] = &fstest.MapFile{Data: sums}
		site["v"+release.Version+"/"+top+".tar.gz"] = &fstest.MapFile{Data: archive}
	}
	site["index.json"] = &fstest.MapFile{Data: []byte("[" + strings.Join(index, ",") + "]")}
	return httptest.NewServer(http.FileServerFS(site)), nil
}
