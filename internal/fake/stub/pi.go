package stub

import (
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/sys/jsonx"
)

// Task returns the prompt that a call of pi was given, which is its last argument.
func (c Call) Task() string {
	if len(c.Args) == 0 {
		return ""
	}
	return c.Args[len(c.Args)-1]
}

// AsPi returns what Pi would print for this call if the model answered with
// text: the events of one turn under --mode json, and otherwise the text.
func (c Call) AsPi(text string) string {
	if mode := slices.Index(c.Args, "--mode"); mode < 0 || mode+1 == len(c.Args) || c.Args[mode+1] != "json" {
		return text + "\n"
	}
	type object = map[string]any
	content := func(text string) []object { return []object{{"type": "text", "text": text}} }
	user := object{"role": "user", "content": content(c.Task()), "timestamp": 0}
	assistant := object{
		"role": "assistant", "content": content(text), "timestamp": 0, "stopReason": "stop",
		"api": "openai-completions", "provider": "stub", "model": "stub",
		"usage": object{
			"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "totalTokens": 0,
			"cost": object{"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0, "total": 0},
		},
	}
	return JSONL([]any{
		object{"type": "session", "version": 3, "id": "stub", "timestamp": "1970-01-01T00:00:00.000Z", "cwd": c.Cwd},
		object{"type": "agent_start"},
		object{"type": "turn_start"},
		object{"type": "message_start", "message": user},
		object{"type": "message_end", "message": user},
		object{"type": "message_start", "message": assistant},
		object{"type": "message_end", "message": assistant},
		object{"type": "turn_end", "message": assistant, "toolResults": []any{}},
		object{"type": "agent_end", "messages": []any{user, assistant}},
	})
}

// JSONL returns one line for each JSON value. A string is a line as it stands, so that it can be malformed.
func JSONL(values []any) string {
	var lines strings.Builder
	for _, value := range values {
		if line, raw := value.(string); raw {
			lines.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		} else {
			lines.WriteString(jsonx.String(value) + "\n")
		}
	}
	return lines.String()
}
