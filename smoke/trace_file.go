package smoke

import (
	"fmt"
	"strings"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/jsonx"
)

// maxTrace bounds a trace, in bytes.
const maxTrace = 32 << 20

// A traceFile is what --trace saves: what happened, in order, as JSON lines. A nil one keeps nothing.
type traceFile struct {
	lines []string
	size  int
}

func (t *traceFile) add(kind string, data any, mask func(string) string) {
	if t == nil || t.size > maxTrace {
		return
	}
	line := mask(`{"type":"` + kind + `","data":` + jsonx.String(data) + "}")
	if t.size += len(line); t.size > maxTrace {
		line = `{"type":"truncated"}`
	}
	t.lines = append(t.lines, line)
}

func (t *traceFile) save(path string) error {
	if t == nil {
		return nil
	}
	if err := fsx.WriteFile(path, []byte(strings.Join(t.lines, "\n")+"\n"), 0o644); err != nil {
		return fmt.Errorf("cannot save the trace: %w", err)
	}
	return nil
}

func (p *Player) traced(kind string, data any) { p.options.file.add(kind, data, p.home.Mask) }
