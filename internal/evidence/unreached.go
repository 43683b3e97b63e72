package evidence

// An Unreached says why an entry point did not run, or ran and only refused its input.
type Unreached struct {
	// Kind is a kind of the inventory.
	Kind, Name string
	// Reason is a clause in lower case, as in "the config skips it".
	Reason string
}
