package inspect

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/imports"
)

func TestCoverageClaimsOnlyWhatWasMeasured(t *testing.T) {
	dir := t.TempDir()
	for name, code := range map[string]string{"a.js": "f = () => 1", "broken.js": "f = ("} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(code), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	ran := evidence.Calls{Functions: map[string][]evidence.Position{"a.js": {{1, 4}}}}
	counted := map[string][]evidence.Function{"a.js": {{Name: "f", Line: 1, Column: 4, Ran: true}}}
	broken := []string{"broken.js"}
	for name, test := range map[string]struct {
		calls []evidence.Calls
		want  evidence.Coverage
	}{
		"a process was killed":      {[]evidence.Calls{ran, {}}, evidence.Coverage{Measured: true, Functions: counted, Uncounted: broken, Lost: 1}},
		"all were killed":           {[]evidence.Calls{{}}, evidence.Coverage{Uncounted: broken, Lost: 1}},
		"one had no inspector":      {[]evidence.Calls{ran, {Unavailable: "denied"}}, evidence.Coverage{Unavailable: "denied", Uncounted: broken, Lost: 1}},
		"another loader had a file": {[]evidence.Calls{{Functions: ran.Functions, Unplaced: []string{"a.js"}}}, evidence.Coverage{Measured: true, Functions: map[string][]evidence.Function{}, Uncounted: []string{"a.js", "broken.js"}}},
	} {
		seen := &evidence.Inspection{Started: true, Loaded: &evidence.Loaded{}, Imports: imports.Graph{Files: map[string]bool{"broken.js": true, "data.json": true}}}
		for _, calls := range test.calls {
			seen.Traces = append(seen.Traces, evidence.Trace{Ended: &evidence.Process{Calls: &calls}})
		}
		if diff := cmp.Diff(test.want, new(Inspector).Coverage(t.Context(), dir, seen, nil)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}
