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
			name string
			job  int
			rank rank
		}{{"running", 9, rankPack}, {"second package", 1, rankPack}, {"scenario", 0, rankScenario}, {"inspect", 0, rankInspect}} {
			go func() {
				_ = p.do(t.Context(), task.job, task.rank, func() error {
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
	if err := p.do(t.Context(), 0, rankPack, func() error { panic("bug") }); err == nil || !strings.HasPrefix(err.Error(), "internal error: bug") {
		t.Errorf("got %v", err)
	}
	if err := p.do(t.Context(), 0, rankPack, func() error { return nil }); err != nil {
		t.Errorf("the next task got %v", err)
	}
}
