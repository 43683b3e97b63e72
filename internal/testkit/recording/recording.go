// Package recording saves what the scripts of cmd/piverify observed with the real npm
// and Pi, so that tests can check, decide and render it again without them.
//
// The evidence of testdata/script/GROUP/NAME.txtar is testdata/evidence/GROUP/NAME.json.
// It leaves out zero values, so a new field of the evidence reads as not observed.
package recording

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/verdict"
)

// A Call is one run of piverify in a script.
type Call struct {
	Args     []string
	Policy   verdict.Policy
	Evidence *evidence.Set
}

// A saved is the content of an evidence file.
type saved struct {
	// Files is a digest of the script's files, which tells when the evidence is stale.
	Files string
	Calls []Call
}

// A Script is named GROUP/NAME.
type Script string

// module is the repository's folder. It is found before a test can leave the folder of its package.
var module = func() string {
	dir := fsx.Real(".")
	for !fsx.Exists(filepath.Join(dir, "go.mod")) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return dir
}()

func testdata(parts ...string) string {
	return filepath.Join(module, "cmd/piverify/testdata", filepath.Join(parts...))
}

func (s Script) evidenceFile() string { return testdata("evidence", string(s)+".json") }

// hostFile holds what one Pi offers, which would otherwise be repeated in every run.
func hostFile(pi string) string { return testdata("evidence", "pi-"+pi+".json") }

// UpdateCommand returns the command that records the script again.
func (s Script) UpdateCommand() string {
	return fmt.Sprintf("go test ./cmd/piverify -update -run 'TestScript/%s$'", s)
}

// Scripts lists the scripts that have evidence.
func Scripts() (scripts []Script) {
	files, _ := fs.Glob(os.DirFS(testdata("evidence")), "*/*.json")
	for _, file := range files {
		scripts = append(scripts, Script(strings.TrimSuffix(file, ".json")))
	}
	return scripts
}

// Each runs a subtest for every saved call.
func Each(t *testing.T, test func(*testing.T, Call)) {
	t.Helper()
	if len(Scripts()) == 0 {
		t.Fatal("there is no saved evidence")
	}
	for _, script := range Scripts() {
		calls, err := script.Load()
		if err != nil {
			t.Error(err)
		}
		for _, call := range calls {
			t.Run(string(script), func(t *testing.T) { test(t, call) })
		}
	}
}

// Load returns the script's calls. One that never gets past planning has none.
func (s Script) Load() ([]Call, error) {
	data, err := os.ReadFile(s.evidenceFile())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	files, errFiles := s.files()
	if err = errors.Join(err, errFiles); err != nil {
		return nil, err
	}
	var file saved
	if err := json.Unmarshal([]byte(files.expand(string(data))), &file); err != nil {
		return nil, fmt.Errorf("the evidence has changed its shape: %w; run\n\t%s", err, s.UpdateCommand())
	}
	if file.Files != files.digest() {
		return nil, fmt.Errorf("the script's files have changed since its evidence was saved; run\n\t%s", s.UpdateCommand())
	}
	for _, run := range Runs(file.Calls) {
		if run.Installed && run.Trouble == "" {
			data, err := os.ReadFile(hostFile(run.Pi))
			if err := errors.Join(err, json.Unmarshal(data, &run.Host)); err != nil {
				return nil, err
			}
		}
	}
	return file.Calls, nil
}

// Save replaces the script's evidence. It takes the hosts out of the calls.
func (s Script) Save(calls []Call) error {
	if len(calls) == 0 {
		return os.RemoveAll(s.evidenceFile())
	}
	files, err := s.files()
	if err != nil {
		return err
	}
	for _, run := range Runs(calls) {
		if !reflect.ValueOf(run.Host).IsZero() {
			err = errors.Join(err, write(hostFile(run.Pi), run.Host, nil))
			run.Host = evidence.Host{}
		}
	}
	return errors.Join(err, write(s.evidenceFile(), saved{files.digest(), calls}, files))
}

func write(path string, value any, files scriptFiles) error {
	text, err := format(value, files)
	if err != nil {
		return err
	}
	return fsx.WriteFile(path, []byte(text+"\n"), 0o644)
}

// Runs returns the runs of every package of the calls.
func Runs(calls []Call) (runs []*evidence.Run) {
	for _, call := range calls {
		for _, p := range call.Evidence.Packages {
			runs = append(runs, p.Runs...)
		}
	}
	return runs
}

// scriptFiles are the files of a script. Evidence has <NAME> in place of the whole text of one.
type scriptFiles []txtar.File

func (s Script) files() (scriptFiles, error) {
	archive, err := txtar.ParseFile(testdata("script", string(s)+".txtar"))
	if err != nil {
		return nil, err
	}
	return archive.Files, nil
}

func (files scriptFiles) digest() string {
	sum := sha256.Sum256(txtar.Format(&txtar.Archive{Files: files}))
	return fmt.Sprintf("%x", sum[:6])
}

// reference returns the JSON string that stands for a text, or "".
func (files scriptFiles) reference(text string) string {
	i := slices.IndexFunc(files, func(f txtar.File) bool { return string(f.Data) == text })
	if i < 0 || text == "" {
		return ""
	}
	return `"<` + files[i].Name + `>"`
}

func (files scriptFiles) expand(text string) string {
	for _, f := range files {
		quoted, _ := json.Marshal(string(f.Data))
		text = strings.ReplaceAll(text, `"<`+f.Name+`>"`, string(quoted))
	}
	return text
}
