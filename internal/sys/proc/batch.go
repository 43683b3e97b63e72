package proc

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
)

// batchScript matches a script that a batch file names relative to itself.
var batchScript = regexp.MustCompile(`%~?dp0%?\\([^"]+\.[cm]?js)"`)

// pastBatchFile turns a call of npm.cmd, or of another batch file that only starts
// a script, into that script's call under Node. cmd.exe would read the arguments by
// other rules than those that Go quotes them for. Any other command stays as it is.
func pastBatchFile(command, env []string) ([]string, error) {
	if !strings.EqualFold(filepath.Ext(command[0]), ".cmd") {
		return command, nil
	}
	text, err := os.ReadFile(command[0])
	scripts := batchScript.FindAllSubmatch(text, -1)
	if scripts == nil {
		return command, err
	}
	dir := filepath.Dir(command[0])
	script := filepath.Join(dir, strings.ReplaceAll(string(scripts[len(scripts)-1][1]), `\`, "/"))
	node := filepath.Join(dir, "node.exe")
	if !fsx.Exists(node) {
		node, err = lookPath("node", env)
	}
	return append([]string{node, script}, command[1:]...), err
}
