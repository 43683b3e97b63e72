package evidence

// The tour gives a provider this prompt, and this line in the system prompt.
const (
	ProviderPrompt = "What is in this project?"
	ProviderRule   = "Answer in one sentence."
)

// The parts of a turn that a provider has to send.
const (
	PromptPart = "the prompt"
	SystemPart = "the system prompt"
	ToolsPart  = "the tools"
)

// A ProviderTurn is how a turn went through a provider or a virtual model of the package's.
type ProviderTurn struct {
	Claim
	// Model is the PROVIDER/MODEL that was selected.
	Model string
	// Lost are the parts that Pi gave the provider, and that none of its requests had.
	Lost    []string `json:",omitempty"`
	Failure *Error   `json:",omitempty"`
	// UnknownAPI is the model's API, if pi-ai's own functions do not know it.
	UnknownAPI string `json:",omitempty"`
}
