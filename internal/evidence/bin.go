package evidence

// A BinProgram is a program in the manifest's `bin`, and what it did when asked for --help.
type BinProgram struct {
	Name, File string
	// NoShebang says that it is a script that names no interpreter. It is then not run.
	NoShebang bool
	// ByLink is its run through a link as npm makes it. ByPath is that by its real path,
	// and is nil if the first answered or waited, which leaves nothing to compare.
	ByLink, ByPath *BinRun
}

// A BinRun is how one run of a BinProgram went.
type BinRun struct {
	// Waited says that it had to be stopped, as a server has.
	Waited   bool
	ExitCode int
	Printed  bool
	// Said is the first line of a failure's output, and Error the JavaScript error in it, if any.
	Said  string
	Error *Error
}

// Works reports whether the program answered, or went on running.
func (r *BinRun) Works() bool { return r.Waited || r.ExitCode == 0 && r.Printed }
