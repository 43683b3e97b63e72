package smoke

import (
	"fmt"
	"strings"

	"github.com/piverify/piverify/internal/fsx"
)

// maxTrace bounds a trace, in bytes.
const maxTrace = 32 << 20

// A trace is what happened, in order, as JSON lines. A nil trace keeps nothing.
type trace struct {
	lines strings.Builder
	full  bool
}

func (t *trace) add(kind string, data any, mask func(string) string) {
	if t == nil || t.full {
		return
	}
	line := mask(`{"type":"` + kind + `","data":` + toJSON(data) + "}\n")
	if t.full = t.lines.Len()+len(line) > maxTrace; t.full {
		line = `{"type":"truncated"}` + "\n"
	}
	t.lines.WriteString(line)
}

func (t *trace) save(path string) error {
	if t == nil {
		return nil
	}
	if err := fsx.WriteFile(path, []byte(t.lines.String()), 0o644); err != nil {
		return fmt.Errorf("cannot save the trace: %w", err)
	}
	return nil
}
