package evidence

import (
	"slices"

	"github.com/piverify/piverify/report"
)

// A Range is a start, an end and a count of runs. Its offsets are in a file's code as V8 was given it.
type Range [3]int

// An Account is what V8 says has run of one function since it was last asked. The first range
// is the function's. Each other is a block that differs from the one around it, which comes before it.
type Account struct {
	File   string
	Ranges []Range
}

func (a Account) ran(offset int) (ran bool) {
	for _, r := range a.Ranges {
		if r[0] <= offset && offset < r[1] {
			ran = r[2] > 0
		}
	}
	return ran
}

// Blocks sums up the accounts of Pis of one version. The zero value has none.
type Blocks struct {
	functions map[functionKey]*functionBlocks
}

type functionKey struct {
	file       string
	start, end int
}

type functionBlocks struct {
	accounts []Account
	// ran has each block by its start. V8 names a block only when it differs from the one around it.
	ran map[int]bool
}

// Add reports whether the accounts show a function or a block running that had not run before.
func (b *Blocks) Add(accounts []Account) (grew bool) {
	if b.functions == nil {
		b.functions = map[functionKey]*functionBlocks{}
	}
	for _, a := range accounts {
		key := functionKey{a.File, a.Ranges[0][0], a.Ranges[0][1]}
		if b.functions[key] == nil {
			b.functions[key] = &functionBlocks{ran: map[int]bool{key.start: false}}
		}
		grew = b.functions[key].add(a) || grew
	}
	return grew
}

func (f *functionBlocks) add(a Account) (grew bool) {
	if slices.ContainsFunc(f.accounts, func(known Account) bool { return slices.Equal(known.Ranges, a.Ranges) }) {
		return false
	}
	for _, r := range a.Ranges {
		if _, named := f.ran[r[0]]; !named {
			f.ran[r[0]] = slices.ContainsFunc(f.accounts, func(known Account) bool { return known.ran(r[0]) })
		}
	}
	for start, ran := range f.ran {
		if !ran && a.ran(start) {
			f.ran[start], grew = true, true
		}
	}
	f.accounts = append(f.accounts, a)
	return grew
}

// Count counts the blocks that V8 has named.
func (b *Blocks) Count() (count report.Count) {
	for _, f := range b.functions {
		for _, ran := range f.ran {
			if count.Total++; ran {
				count.Ran++
			}
		}
	}
	return count
}
