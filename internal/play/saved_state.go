package play

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/sandbox"
)

// notPackageState matches the files that Pi, npm, Git and the tour's own calls write.
var notPackageState = regexp.MustCompile(`^(~/\.pi/agent/(npm|git|sessions|bin|(auth|models|models-store|settings|trust)\.json)|~/\.npm(-global)?|\.git|dot\.png|src/(index\.js|new\.ts))$`)

// filesIn lists the files that a package may have written.
func filesIn(home *sandbox.Home) map[string]sandbox.FileState { return home.Files(notPackageState) }

// written returns the sorted names of the files that are new or have changed.
func written(before, after map[string]sandbox.FileState) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(after)), func(name string) bool { return before[name] == after[name] })
}

// maxSessions bounds the sessions that are resumed after an upgrade, each of which takes a Pi.
const maxSessions = 3

// sessionsToResume returns a few sessions that between them have each kind of thing that the package saved, the
// richest first, and those kinds. There is at least one, which is "" if Pi has saved none.
func sessionsToResume(home *sandbox.Home, tools []string) (chosen, kinds []string) {
	root, err := os.OpenRoot(home.Dir) // The package may have left links there.
	if err != nil {
		return []string{""}, nil
	}
	defer root.Close()
	names, _ := fs.Glob(root.FS(), ".pi/agent/sessions/*/*.jsonl")
	unseen := map[string][]string{}
	for _, name := range names {
		data, _ := root.ReadFile(name) // An unreadable session has nothing to offer.
		unseen[name] = savedKinds(data, tools)
	}
	for len(names) > 0 && len(chosen) < maxSessions {
		richest := slices.MaxFunc(names, func(a, b string) int { return len(unseen[a]) - len(unseen[b]) })
		if len(chosen) > 0 && len(unseen[richest]) == 0 {
			break
		}
		chosen, kinds = append(chosen, filepath.Join(home.Dir, richest)), append(kinds, unseen[richest]...)
		for name := range unseen {
			unseen[name] = slices.DeleteFunc(unseen[name], func(kind string) bool { return slices.Contains(kinds, kind) })
		}
	}
	if len(chosen) == 0 {
		return []string{""}, nil
	}
	slices.Sort(kinds)
	return chosen, kinds
}

// savedKinds names the kinds of thing that a package with these tools has put into a session.
func savedKinds(session []byte, tools []string) (kinds []string) {
	for line := range bytes.Lines(session) {
		entry := gjson.ParseBytes(line)
		switch kind, tool := entry.Get("type").Str, entry.Get("message.toolName").Str; {
		case kind == "custom":
			kinds = append(kinds, fmt.Sprintf("entries of type %q", entry.Get("customType").Str))
		case kind == "custom_message" && entry.Get("customType").Str != "piverify":
			kinds = append(kinds, fmt.Sprintf("messages of type %q", entry.Get("customType").Str))
		case slices.Contains(tools, tool):
			kinds = append(kinds, "results of "+tool)
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}
