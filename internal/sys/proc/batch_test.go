package proc

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/piverify/piverify/internal/sys/fsx"
)

func TestBatchFilesScriptRunsUnderNode(t *testing.T) {
	const argument = `C:\a b\100%PATH% & "c"`
	for name, batch := range map[string]string{
		"npm":  "SET \"PREFIX=%~dp0\\lib\\prefix.js\"\r\nSET \"CLI=%~dp0\\lib\\cli.js\"\r\nnode \"%CLI%\" %*\r\n",
		"pnpm": "SET dp0=%~dp0\r\n\"%_prog%\" \"%dp0%\\lib\\cli.js\" %*\r\n",
	} {
		dir := filepath.Join(t.TempDir(), "Program Files")
		for file, content := range map[string]string{name + ".cmd": batch, "lib/cli.js": "console.log(process.argv[2])"} {
			if err := fsx.WriteFile(filepath.Join(dir, file), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		result, err := Run(t.Context(), Spec{Path: filepath.Join(dir, name+".cmd"), Args: []string{argument}})
		if err != nil || strings.TrimSpace(result.Stdout) != argument {
			t.Errorf("%s: %v\n%s", name, err, result.Output())
		}
	}
}
