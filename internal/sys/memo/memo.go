// Package memo computes a value once for all who ask for it.
package memo

import (
	"context"
	"sync"
)

// A Map computes each key's value once. It keeps failures too, so that fifty
// packages do not each wait for a registry that is down. The zero value is ready.
type Map[K comparable, V any] struct {
	cells sync.Map // K → *cell[V]
}

type cell[V any] struct {
	sync.Mutex
	done  bool
	value V
	err   error
}

// Get returns the key's value, and calls compute if there is none yet.
func (m *Map[K, V]) Get(ctx context.Context, key K, compute func() (V, error)) (V, error) {
	stored, _ := m.cells.LoadOrStore(key, &cell[V]{})
	c, _ := stored.(*cell[V])
	c.Lock()
	defer c.Unlock()
	if !c.done {
		c.value, c.err = compute()
		c.done = c.err == nil || ctx.Err() == nil // One caller's cancellation is no answer for the next.
	}
	return c.value, c.err
}

// Clear forgets every value.
func (m *Map[K, V]) Clear() { m.cells.Clear() }
