package toolchain

import (
	"context"
	"sync"
)

// A memo computes each key's value once. It keeps failures too, so that fifty
// packages do not each wait for a registry that is down.
type memo[K comparable, V any] struct {
	cells sync.Map // K → *cell[V]
}

type cell[V any] struct {
	sync.Mutex
	done  bool
	value V
	err   error
}

func (m *memo[K, V]) get(ctx context.Context, key K, compute func() (V, error)) (V, error) {
	stored, _ := m.cells.LoadOrStore(key, &cell[V]{})
	c, _ := stored.(*cell[V])
	c.Lock()
	defer c.Unlock()
	if !c.done {
		c.value, c.err = compute()
		c.done = c.err == nil || ctx.Err() == nil // one caller's cancellation is no answer for the next
	}
	return c.value, c.err
}

func (m *memo[K, V]) forget() { m.cells.Clear() }
