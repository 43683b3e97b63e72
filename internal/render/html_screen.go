package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/piverify/piverify/report"
)

// The terminal's own colours. They are the same in a light page, since Pi draws for a dark terminal here.
const (
	screenForeground report.Color = 0xffd6d9de
	screenBackground report.Color = 0xff15171c
)

// screenStyles numbers the styles of a page's screens from 1, so that each is written once.
type screenStyles map[report.Style]int

// class returns "" for plain text.
func (styles screenStyles) class(style report.Style) string {
	if style == (report.Style{}) {
		return ""
	} else if styles[style] == 0 {
		styles[style] = len(styles) + 1
	}
	return fmt.Sprint("s", styles[style])
}

func (styles screenStyles) css() string {
	rules := make([]string, len(styles)+1)
	rules[0] = fmt.Sprintf("pre.screen{color:%s;background:%s}", hex(screenForeground), hex(screenBackground))
	for style, n := range styles {
		foreground, background := cmp.Or(style.Foreground, screenForeground), cmp.Or(style.Background, screenBackground)
		if style.Reverse {
			foreground, background = background, foreground
		}
		rule := fmt.Sprintf(".s%d{color:%s;background:%s", n, hex(foreground), hex(background))
		for _, effect := range []struct {
			on  bool
			css string
		}{
			{style.Bold, "font-weight:bold"}, {style.Faint, "opacity:.65"}, {style.Italic, "font-style:italic"},
			{style.Underline, "text-decoration:underline"}, {style.Struck, "text-decoration:line-through"},
		} {
			if effect.on {
				rule += ";" + effect.css
			}
		}
		rules[n] = rule + "}"
	}
	return strings.Join(rules, "\n")
}

func hex(c report.Color) string { return fmt.Sprintf("#%06x", uint32(c)&0xffffff) }
