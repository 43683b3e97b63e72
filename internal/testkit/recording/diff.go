package recording

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/rules"
)

// uncompared are the fields that are saved to be shown, and that vary with Node, npm, the kernel or the order of events.
var uncompared = []string{"Screen", "ScreenBefore", "ScreenAfter", "Detail", "detail", "Confined", "Notes", "Thrower"}

// uncomparedInTraces vary with the timing of a step.
var uncomparedInTraces = []string{"Effects", "Events", "Open", "PromptChange"}

// Compare returns an error if fresh calls lack or change anything of the saved ones.
// They may have more fields, as long as the rules find the same.
func Compare(saved, fresh []Call) error {
	want, errSaved := generic(saved)
	got, errFresh := generic(fresh)
	if err := errors.Join(errSaved, errFresh); err != nil {
		return err
	}
	dropTourSteps(want)
	dropTourSteps(got)
	keepShared(want, got)
	if diff := cmp.Diff(want, got) + cmp.Diff(faults(saved), faults(fresh)); diff != "" {
		return fmt.Errorf("the real npm and Pi no longer give the saved evidence (-saved +now):\n%s", diff)
	}
	return nil
}

func generic(calls []Call) (value any, err error) {
	text, err := format(calls, nil)
	if err == nil {
		err = json.Unmarshal([]byte(text), &value)
	}
	return value, err
}

// dropTourSteps removes what a tour did, since a timer can change which step reaches a block or meets an error. Its faults are compared.
func dropTourSteps(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropTourSteps(item)
		}
	case map[string]any:
		if tour, is := value["Tour"].(map[string]any); is {
			delete(tour, "Uses")
			delete(tour, "Steps")
			delete(tour, "LeftOut")
		}
		delete(value, "Blocks")
		for _, field := range value {
			dropTourSteps(field)
		}
	}
}

// keepShared removes the uncompared fields from both values, and from got those that want lacks.
func keepShared(want, got any) {
	switch want := want.(type) {
	case []any:
		got, _ := got.([]any)
		for i := range min(len(want), len(got)) {
			keepShared(want[i], got[i])
		}
	case map[string]any:
		got, _ := got.(map[string]any)
		for _, key := range uncompared {
			delete(want, key)
		}
		traces, _ := want["Traces"].([]any)
		for _, trace := range traces {
			for _, key := range uncomparedInTraces {
				delete(trace.(map[string]any), key)
			}
		}
		for key := range got {
			if _, shared := want[key]; shared {
				keepShared(want[key], got[key])
			} else {
				delete(got, key)
			}
		}
	}
}

func faults(calls []Call) (found []string) {
	for i, call := range calls {
		for _, d := range rules.Check(call.Evidence) {
			found = append(found, fmt.Sprintf("call %d: %s[%s] %s:%d %v", i+1, d.Severity, d.Rule, d.File, d.Line, d.Pi))
		}
	}
	slices.Sort(found)
	return found
}
