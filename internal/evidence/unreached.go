package evidence

// Renderers is a kind of entry point that the inventory does not list. A renderer's name is
// that of its tool or its type of message, and then its role, as in "greet renderResult".
const Renderers = "renderers"

// An Unreached says why an entry point did not run, or ran and only refused its input.
type Unreached struct {
	// Kind is a kind of the inventory, or Renderers.
	Kind, Name string
	// Reason is a clause in lower case, as in "the config skips it".
	Reason string
}
