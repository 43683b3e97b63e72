package evidence

import (
	"slices"

	"github.com/piverify/piverify/report"
)

// A Conversation is what a request gives the model. A message's title is its role, and a tool's its name.
type Conversation struct {
	System          string
	Messages, Tools []report.Part
}

// A Sent is a request to the model. Each repeats most of the one before, so it holds only what differs.
type Sent struct {
	// Side says that the package asked, and not the main agent. Such a request stands alone.
	Side bool
	// Unkept says that there was no room for it.
	Unkept bool
	// System and Tools are nil if they are as before. Messages follow the first Kept of those before.
	System   *string
	Tools    *[]report.Part
	Kept     int
	Messages []report.Part
}

// Since returns the conversation as a change from an earlier one, or from nil.
func (c Conversation) Since(before *Conversation) (sent Sent) {
	if before == nil || before.System != c.System {
		sent.System = &c.System
	}
	if before == nil || !slices.Equal(before.Tools, c.Tools) {
		sent.Tools = &c.Tools
	}
	for before != nil && sent.Kept < min(len(before.Messages), len(c.Messages)) && before.Messages[sent.Kept] == c.Messages[sent.Kept] {
		sent.Kept++
	}
	sent.Messages = slices.Clone(c.Messages[sent.Kept:])
	return sent
}

// Then returns the conversation of the next request.
func (c Conversation) Then(sent Sent) Conversation {
	if sent.System != nil {
		c.System = *sent.System
	}
	if sent.Tools != nil {
		c.Tools = *sent.Tools
	}
	c.Messages = slices.Concat(c.Messages[:min(sent.Kept, len(c.Messages))], sent.Messages)
	return c
}
