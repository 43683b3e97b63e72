package pipeline

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
)

func TestPoolIsBoundedAndOrdered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, release := newPool(1), make(chan struct{})
		var order []string
		for _, task := range []struct {
			name  string
			job   int
			stage stage
		}{{"running", 9, stagePack}, {"second package", 1, stagePack}, {"scenario", 0, stageScenario}, {"inspect", 0, stageInspect}} {
			go func() {
				_ = p.do(t.Context(), task.job, task.stage, func() error {
					order = append(order, task.name)
					<-release
					return nil
				})
			}()
			synctest.Wait()
		}
		if len(order) != 1 {
			t.Errorf("%v run at once", order)
		}
		close(release)
		synctest.Wait()
		if want := []string{"running", "inspect", "scenario", "second package"}; !slices.Equal(order, want) {
			t.Errorf("order %v, want %v", order, want)
		}
	})
}

func TestPanicCostsOneTask(t *testing.T) {
	p := newPool(1)
	if err := p.do(t.Context(), 0, stagePack, func() error { panic("bug") }); err == nil || !strings.HasPrefix(err.Error(), "internal error: bug") {
		t.Errorf("got %v", err)
	}
	if err := p.do(t.Context(), 0, stagePack, func() error { return nil }); err != nil {
		t.Errorf("the next task got %v", err)
	}
}
