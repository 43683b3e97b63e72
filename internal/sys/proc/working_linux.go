package proc

import (
	"bytes"
	"os"
	"slices"
	"strconv"
)

// ProgramsWorking reports whether a program that the child has started is running, or waiting for a core or a disk.
func (p *Process) ProgramsWorking() bool {
	family := map[int]bool{p.Pid(): true}
	parents := map[int]int{}
	processes(func(pid int) bool { parents[pid] = parent(pid); return false })
	for grown := true; grown; {
		grown = false
		for pid, from := range parents {
			if !family[from] || family[pid] {
				continue
			}
			if family[pid], grown = true, true; isWorking(pid) {
				return true
			}
		}
	}
	return false
}

func isWorking(pid int) bool {
	threads, _ := os.ReadDir("/proc/" + strconv.Itoa(pid) + "/task") // A process that has gone has none.
	return slices.ContainsFunc(threads, func(thread os.DirEntry) bool {
		stat := procFile(pid, "task/"+thread.Name()+"/stat")
		state := stat[bytes.LastIndexByte(stat, ')')+1:]
		return bytes.HasPrefix(state, []byte(" R")) || bytes.HasPrefix(state, []byte(" D"))
	})
}
