package smoke

import (
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/sys/rewrite"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/report"
)

// This file gathers what only a reader looks at: screens, requests and uncut texts.

// Limits on what is kept for a reader, in bytes: of one text, and of all that one scenario sends to the model or gives.
const (
	maxWholeText = 200 << 10
	maxPictured  = 8 << 20
)

// roomFor reports whether pictures are wanted, and so many more bytes of them can be kept.
func (p *Player) roomFor(size int) bool {
	p.pictured += size
	return p.options.Pictures && p.pictured <= maxPictured
}

func (p *Player) pictureRequest(request model.Request) {
	if !p.roomFor(0) {
		if p.options.Pictures && len(p.trace.Sent) < maxEvents {
			p.trace.Sent = append(p.trace.Sent, evidence.Sent{Side: !request.Main, Unkept: true})
		}
		return
	}
	now := &evidence.Conversation{
		System:   request.System,
		Messages: slicex.Map(request.Messages, func(m model.Message) report.Part { return report.Part{Title: m.Role, Text: m.Text} }),
		Tools: slicex.Map(request.Tools, func(t model.Tool) report.Part {
			return report.Part{Title: t.Name, Text: t.Description + "\n" + string(t.Parameters)}
		}),
	}
	sent := now.Since(nil)
	if sent.Side = !request.Main; request.Main {
		sent, p.conversation = now.Since(p.conversation), now
	}
	p.trace.Sent = append(p.trace.Sent, rewrite.Strings(sent, func(text string) string {
		text = p.cutText(text, maxWholeText)
		p.pictured += len(text)
		return text
	}))
}

// pictureItems returns all that an expectation looked at, where its miss has only a part.
func (p *Player) pictureItems(miss evidence.Miss, matcher match.Matcher, items []match.Item) string {
	if !p.options.Pictures || miss.Detail == "" {
		return ""
	}
	if whole := p.cutText(matcher.Whole(items), maxWholeText); whole != miss.Detail {
		return whole
	}
	return ""
}

// picture returns the screen if pictures are wanted, unless it shows a secret.
func (p *Player) picture(session piSession) [][]report.Span {
	if !p.options.Pictures || session == nil {
		return nil
	}
	screen := session.Picture()
	lines := slicex.Map(screen, func(line []report.Span) string {
		return strings.Join(slicex.Map(line, func(s report.Span) string { return s.Text }), "")
	})
	if p.showsSecret(lines) {
		return [][]report.Span{{{Text: hiddenScreen}}}
	}
	return screen
}

const hiddenScreen = "The screen is left out, because it shows a secret."

// showsSecret joins the lines, since a secret may be wrapped over them, where no later masking would find it.
func (p *Player) showsSecret(lines []string) bool {
	joined := strings.Join(slicex.Map(lines, func(line string) string { return strings.Trim(line, " │") }), "")
	return p.home.Mask(joined) != joined
}
