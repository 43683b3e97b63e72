package workspace

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/piverify/piverify/report"
)

// A Shard is one of Count parts of a run, numbered from 1. The zero value is the whole run.
type Shard struct{ Index, Count int }

// ParseShard reads I/N. An empty text is the whole run.
func ParseShard(text string) (Shard, error) {
	if text == "" {
		return Shard{}, nil
	}
	first, second, _ := strings.Cut(text, "/")
	index, _ := strconv.Atoi(strings.TrimSpace(first))
	count, _ := strconv.Atoi(strings.TrimSpace(second))
	if index < 1 || index > count {
		return Shard{}, &report.InputError{Message: fmt.Sprintf("--shard %q is no shard", text), Fix: "write I/N with I from 1 to N, such as 2/3."}
	}
	return Shard{index, count}, nil
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// First reports whether this part does the work that a run needs only once.
func (s Shard) First() bool { return s.Index <= 1 }

// Apply skips the members of other shards. It deals them out by name, so the
// parts differ by at most one package and every machine finds the same ones.
func (s Shard) Apply(members []*Member) {
	if s.Count <= 1 {
		return
	}
	selected := Selected(members)
	slices.SortFunc(selected, func(a, b *Member) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Target, b.Target))
	})
	for i, m := range selected {
		if own := (Shard{i%s.Count + 1, s.Count}); own != s {
			m.Skip = "in shard " + own.String()
		}
	}
}
