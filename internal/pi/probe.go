package pi

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/piverify/piverify/internal/fsx"
)

//go:embed probe/*.ts
var probeFiles embed.FS

var writingProbe sync.Mutex

// writeProbe puts the probe below dir, if it is not there yet, and returns its entry.
func writeProbe(dir string) (string, error) {
	writingProbe.Lock()
	defer writingProbe.Unlock()
	entry, complete := filepath.Join(dir, "probe", "index.ts"), filepath.Join(dir, "probe", "package.json")
	if fsx.Exists(complete) {
		return entry, nil
	}
	err := eachProbeFile(func(name string, data []byte) error {
		return fsx.WriteFile(filepath.Join(dir, name), data, 0o600)
	})
	if err != nil {
		return "", err
	}
	return entry, fsx.WriteFile(complete, []byte(`{"name": "piverify-probe", "type": "module"}`), 0o600)
}

// probeDigest changes with the probe, and so with what it may have learnt.
var probeDigest = sync.OnceValue(func() string {
	hash := sha256.New()
	_ = eachProbeFile(func(_ string, data []byte) error {
		_, err := hash.Write(data)
		return err
	})
	return hex.EncodeToString(hash.Sum(nil)[:6])
})

func eachProbeFile(visit func(name string, data []byte) error) error {
	return fs.WalkDir(probeFiles, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := probeFiles.ReadFile(name)
		if err != nil {
			return err
		}
		return visit(name, data)
	})
}
