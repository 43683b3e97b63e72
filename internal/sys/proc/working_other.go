//go:build !linux

package proc

// ProgramsWorking reports false here: the state of other processes is not read.
func (*Process) ProgramsWorking() bool { return false }
