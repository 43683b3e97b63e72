package sandbox

import (
	"io/fs"
	"os"
	"regexp"
)

// A FileState changes when its file is written.
type FileState struct{ Size, Modified int64 }

// Files lists the files in the project, and after "~/" those in HOME, but for the files and folders that skip matches.
func (h *Home) Files(skip *regexp.Regexp) map[string]FileState {
	files := map[string]FileState{}
	for prefix, dir := range map[string]string{"": h.Project, "~/": h.Dir} {
		_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
			case skip.MatchString(prefix + name):
				if entry.IsDir() {
					return fs.SkipDir
				}
			case entry.Type().IsRegular():
				if info, err := entry.Info(); err == nil {
					files[prefix+name] = FileState{info.Size(), info.ModTime().UnixNano()}
				}
			}
			return nil
		})
	}
	return files
}
