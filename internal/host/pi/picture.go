package pi

import (
	"image/color"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"

	"github.com/piverify/piverify/report"
)

// Picture returns the screen in its colours, or nil outside the terminal mode. It stays valid after Pi has ended.
func (s *Session) Picture() [][]report.Span {
	if s.terminal == nil {
		return nil
	}
	return s.terminal.picture()
}

// picture leaves out the blank ends of the lines and of the screen.
func (t *terminal) picture() (lines [][]report.Span) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for y := range t.emulator.Height() {
		var line []report.Span
		for x := range t.emulator.Width() {
			cell := t.emulator.CellAt(x, y)
			if cell == nil || cell.Width == 0 { // the second half of a wide character
				continue
			}
			if style, last := styleOf(cell.Style), len(line)-1; last >= 0 && line[last].Style == style {
				line[last].Text += cell.Content
			} else {
				line = append(line, report.Span{Text: cell.Content, Style: style})
			}
		}
		if last := len(line) - 1; last >= 0 && line[last].Style == (report.Style{}) {
			if line[last].Text = strings.TrimRight(line[last].Text, " "); line[last].Text == "" {
				line = line[:last]
			}
		}
		if len(line) > 0 || len(lines) > 0 {
			lines = append(lines, line)
		}
	}
	for len(lines) > 0 && len(lines[len(lines)-1]) == 0 {
		lines = lines[:len(lines)-1]
	}
	return lines
}

func styleOf(s uv.Style) report.Style {
	return report.Style{
		Foreground: colorOf(s.Fg), Background: colorOf(s.Bg), Underline: s.Underline != 0,
		Bold: s.Attrs&uv.AttrBold != 0, Faint: s.Attrs&uv.AttrFaint != 0, Italic: s.Attrs&uv.AttrItalic != 0,
		Struck: s.Attrs&uv.AttrStrikethrough != 0, Reverse: s.Attrs&uv.AttrReverse != 0,
	}
}

func colorOf(c color.Color) report.Color {
	if c == nil {
		return 0
	}
	r, g, b, _ := c.RGBA()
	return report.Color(0xff<<24 | r>>8<<16 | g>>8<<8 | b>>8)
}
