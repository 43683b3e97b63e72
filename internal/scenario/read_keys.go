package scenario

import (
	"slices"

	"github.com/piverify/piverify/internal/scenario/grammar"
)

var (
	worldKeys = []string{"args", "env", "files", "fixture", "git", "trust", "settings", "companions", "bin", "http", "ui", "setup"}
	// SessionKeys are those of a scenario that a test's session can have.
	SessionKeys = slices.Concat(worldKeys, []string{"sealed", "mode", "size", "timeout", "provider", "mocks", "side", "entries"})

	operatorKeys = []string{"equals", "contains", "matches", "all", "any", "not", "count"}
	compareKeys  = []string{"gt", "gte", "lt", "lte"}
	modes        = []string{"rpc", "print", "tui"}
	answerKeys   = []string{"title", "answer", "index", "cancel"}
)

// KnownKeys lists the keys of every kind of map in a scenario. A test checks that the JSON schema has the same.
func KnownKeys(actions, subjects []grammar.Term) map[string][]string {
	return map[string][]string{
		"guards": slices.Concat(worldKeys, []string{"name", "pi", "rows"}),
		"guard":  {"name", "bash", "calls", "with", "expect", "reason", "cwd", "entries", "ui"},
		"entry":  {"type", "data", "user", "assistant"},
		"world":  worldKeys,
		"scenario": slices.Concat(worldKeys, []string{
			"name", "pi", "sealed", "mode", "size", "timeout", "provider", "live", "threshold", "repeat", "mocks", "side", "entries", "steps", "expect",
		}),
		"repeat":          {"times", "pass"},
		"size":            {"columns", "rows"},
		"provider":        {"model", "url"},
		"git":             {"branch"},
		"step":            slices.Concat(grammar.Keys(actions), []string{"with", "model", "ui", "expect", "save"}),
		"step expect":     slices.Concat(grammar.Keys(subjects), []string{"exit", "error"}),
		"scenario expect": grammar.Keys(subjects),
		"reply":           {"says", "thinks", "stream", "calls", "with", "expect", "save", "abort", "error"},
		"call":            {"calls", "with", "expect", "save", "abort"},
		"call expect":     {"text", "error", "blocked", "reason", "details", "mocked", "updates", "images"},
		"provider error":  {"status", "message"},
		"save":            {"from", "matches"},
		"side reply":      {"if", "says", "error", "model"},
		"mock":            {"if", "text", "content", "details", "error", "isError", "real"},
		"ui":              DialogKinds,
		"answer":          answerKeys,
		"bin reply":       {"if", "output", "stderr", "jsonl", "exit", "delay", "files"},
		"http reply":      {"if", "status", "headers", "body", "json", "file", "events", "delay", "fail"},
		"event":           {"data", "event", "id", "delay"},
		"matcher":         slices.Concat(operatorKeys, compareKeys),
		"count":           {"min", "max"},
	}
}
