package pi

import "time"

// Limit shortens the time that each further step may take.
func (s *Session) Limit(timeout time.Duration) {
	s.options.Timeout = min(s.options.Timeout, timeout)
}

// Activate offers a registered tool to the model, if it is not offered yet.
func (s *Session) Activate(tool string) error {
	return s.ask("Pi to activate a tool", "activate", tool, nil)
}

// A RendererFailure is a throw in a tool's renderCall or renderResult, which Error.Event names.
type RendererFailure struct {
	CallID string
	Error  Thrown
}

// WatchRenderers starts to record the errors of tools' renderers, which Pi swallows.
func (s *Session) WatchRenderers() error {
	return s.ask("Pi's renderers", "watchRenderers", nil, nil)
}

// RendererFailures returns the renderers that threw the last time that they drew a call.
func (s *Session) RendererFailures() (failures []RendererFailure, err error) {
	err = s.ask("Pi's renderers", "rendererFailures", nil, &failures)
	return failures, err
}
