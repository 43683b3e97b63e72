package recording

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func TestCompare(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*evidence.Run)
		// want is a part of the error, if there must be one.
		want string
	}{
		"nothing":              {func(*evidence.Run) {}, ""},
		"a duration":           {func(r *evidence.Run) { r.Phases = []report.Phase{{Name: "load", DurationMS: 7}} }, ""},
		"a field that is new":  {func(r *evidence.Run) { r.Open = "pi" }, ""},
		"a name":               {func(r *evidence.Run) { r.Loaded.Claims[0].Name = "other.ts" }, "other.ts"},
		"a field that is gone": {func(r *evidence.Run) { r.Offered = nil }, "Offered"},
		"one more process":     {func(r *evidence.Run) { r.Traces = append(r.Traces, r.Traces.Last()) }, "Traces"},
		"Pi's events":          {func(r *evidence.Run) { r.Host.Events = append(r.Host.Events, "brand_new") }, "brand_new"},
		"a new fault":          {func(r *evidence.Run) { r.Traces.Last().Ended.Noise = "hello" }, "stdout-noise"},
	} {
		saved, fresh := load(t), load(t)
		c.change(Runs(fresh)[0])
		if err := Compare(saved, fresh); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want an error with %q", name, err, c.want)
		}
	}
}

func load(t *testing.T) []Call {
	t.Helper()
	calls, err := Script("main/ok-everything").Load()
	if err != nil {
		t.Fatal(err)
	}
	return calls
}

func TestFormatKeepsWhatIsEmptyButNotZero(t *testing.T) {
	files := scriptFiles{{Name: "index.ts", Data: []byte("say(\"<b>\")\n")}, {Name: "empty"}}
	want := evidence.Package{
		Contents: evidence.Contents{Text: map[string]string{"index.ts": "say(\"<b>\")\n", "empty": ""}, Checkout: evidence.Tree{"empty": {}}},
		Expect:   evidence.Expect{Kinds: map[string]evidence.Names{"tools": {Count: new(0)}}},
		Runs:     []*evidence.Run{{Inspection: evidence.Inspection{Loaded: &evidence.Loaded{}}}},
	}
	text, err := format(want, files)
	if err != nil || !strings.Contains(text, `"index.ts": "<index.ts>"`) {
		t.Fatal(text, err)
	}
	var got evidence.Package
	if err := json.Unmarshal([]byte(files.expand(text)), &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
