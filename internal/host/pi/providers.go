package pi

// A Selection is a model of the package's that is in use.
type Selection struct {
	// Model is PROVIDER/MODEL, and API the name of its wire format.
	Model, API string
	// UnknownToOthers says that pi-ai's own functions, which other packages call, do not know that API.
	UnknownToOthers bool
}

// UseModel selects PROVIDER/MODEL, or the first model of a provider, with a made-up key.
// Whatever its stream fetches then goes to Setup.BaseURL. Pi may refuse it.
func (s *Session) UseModel(name string) (selection Selection, err error) {
	err = s.ask("Pi to select "+name, "useModel", name, &selection)
	return selection, err
}

// LastContext returns, as JSON, what Pi last gave that model's provider to send. It is "null" if Pi gave it nothing.
func (s *Session) LastContext() (context string, err error) {
	err = s.ask("the provider's context", "lastContext", nil, &context)
	return context, err
}

// Models returns the models of these providers, each as PROVIDER/MODEL.
func (s *Session) Models(providers []string) (models []string, err error) {
	err = s.ask("the providers' models", "models", providers, &models)
	return models, err
}
