package config

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
)

var nearName = regexp.MustCompile(`(?i)^\.?pi[-_.]?verify(rc|(rc|[-.]config)?\.(ya?ml|json[5c]?|toml)(\.txt)?|[-.]config\.[cm]?[jt]s)$`)

// NearNames returns the files in dir that look meant as the config and that Find does not take.
func NearNames(dir string) (paths []string) {
	found, _ := Find(dir)
	taken, _ := os.Stat(found)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !nearName.MatchString(entry.Name()) {
			continue
		}
		// Some file systems ignore letter case, and a JSON report may well be called piverify.json.
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && !os.SameFile(info, taken) {
			if data, _ := read(path); !bytes.Contains(data, []byte(`"schemaVersion"`)) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
