package report

// Coverage says how much of a package ran, over all checks, scenarios and Pi versions.
type Coverage struct {
	Tools     Count `json:"tools,omitzero"`
	Commands  Count `json:"commands,omitzero"`
	Hooks     Count `json:"hooks,omitzero"`
	Shortcuts Count `json:"shortcuts,omitzero"`
	Renderers Count `json:"renderers,omitzero"`
	// Functions is nil if they were not measured, and NotMeasured then says why.
	Functions *Count `json:"functions,omitempty"`
	// Blocks counts the stretches of code that V8 has told apart, on the Pi where the most ran.
	Blocks      *Count         `json:"blocks,omitempty"`
	NotMeasured string         `json:"notMeasured,omitempty"`
	Files       []FileCoverage `json:"files,omitempty"`
}

// A Count is how many things there are, and how many of them ran.
type Count struct {
	Total int `json:"total"`
	Ran   int `json:"ran"`
}

// Plus returns the sum of c and other.
func (c Count) Plus(other Count) Count { return Count{c.Total + other.Total, c.Ran + other.Ran} }

// Percent returns the share that ran, rounded down so that 100 means all. It is 0 if there is nothing to run.
func (c Count) Percent() int { return 100 * c.Ran / max(c.Total, 1) }

// FileCoverage lists the functions of one of the author's files.
type FileCoverage struct {
	// File is relative to the package.
	File      string     `json:"file"`
	Functions Count      `json:"functions"`
	NotRun    []Function `json:"notRun"`
	Run       []Function `json:"run"`
	// Unrun is the code that never ran, in order, down to the block. Like the source, it is only for the HTML format.
	Unrun []Stretch `json:"-"`
}

// A Stretch is some code, up to and without its end. A place is a line from 1, and a column from 0 in UTF-16 units.
type Stretch struct{ Start, End [2]int }

// A Function is a function at the author's line. One with no name is called [Anonymous].
type Function struct {
	Name string `json:"name"`
	Line int    `json:"line"`
}

// Anonymous is the name of a function that has none.
const Anonymous = "(anonymous)"

// An UnreachedReason says why an entry point did not run, or did not get far.
type UnreachedReason struct {
	// Kind is a key of [Unreached] or of [Inventory], such as "tools". The terminal UI has no Name.
	Kind   string `json:"kind"`
	Name   string `json:"name,omitempty"`
	Reason string `json:"reason"`
	// Ran says that it was called, and only refused its input.
	Ran bool `json:"ran,omitempty"`
}

// A LeftOut is a use of the package that the tour had planned, and that its budget did not reach.
type LeftOut struct {
	// Kind and Name are those of the tool, command, shortcut or provider, if it is about one.
	Kind string   `json:"kind,omitempty"`
	Name string   `json:"name,omitempty"`
	Use  string   `json:"use"`
	Pi   []string `json:"pi"`
}

// A Blocker is why some functions did not run.
type Blocker struct {
	// Kind is "host", "program", "variable", "file" or "folder", with that thing's Name. It is "steps" for
	// the functions of the file Name that nothing is known to block.
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Needs says what would lift it, and World is the line of piverify.yaml to start from.
	Needs     string `json:"needs"`
	World     string `json:"world,omitempty"`
	Functions int    `json:"functions"`
}
