package proc

import (
	"bufio"
	"io"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestQueuedGrowsWhenAChildSharesItsCore(t *testing.T) {
	if _, err := os.Stat("/proc/self/schedstat"); err != nil {
		t.Skip("this kernel does not count the wait for a core")
	}
	reader, writer := io.Pipe()
	spec := script(`read go; while :; do :; done & i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done; echo; read end`)
	spec.Stdout, spec.Input = writer, true
	child, err := Start(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	defer child.Stop()
	defer func() { _ = reader.Close() }()
	var allowed, one unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		t.Fatal(err)
	}
	for core := 0; one.Count() == 0; core++ {
		if allowed.IsSet(core) {
			one.Set(core)
		}
	}
	if err := unix.SchedSetaffinity(child.Pid(), &one); err != nil {
		t.Fatal(err)
	}
	before := child.Queued()
	_, _ = io.WriteString(child.Stdin, "\n")
	_, _ = bufio.NewReader(reader).ReadString('\n')
	if after := child.Queued(); after <= before {
		t.Errorf("Queued() = %s before the child shared its core, and %s after", before, after)
	}
}
