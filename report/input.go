package report

import "fmt"

// An InputError is a mistake in the command line or the config. Any other
// error means that the machine or the registry prevented a verdict; a
// package's own fault is a Finding, and never an error.
type InputError struct {
	File    string // optional
	Line    int    // optional
	Message string // the cause
	Fix     string // the next step
	// Next is a further mistake in the same input, if there is one.
	Next *InputError
}

func (e *InputError) Error() string {
	text := e.Message
	switch {
	case e.File != "" && e.Line > 0:
		text = fmt.Sprintf("%s:%d: %s", e.File, e.Line, text)
	case e.File != "":
		text = e.File + ": " + text
	}
	if e.Fix != "" {
		text += "\n  fix: " + e.Fix
	}
	if e.Next != nil {
		text += "\n" + e.Next.Error()
	}
	return text
}
