package config

import (
	"slices"

	"github.com/piverify/piverify/inspect"
)

var (
	// inheritedKeys pass from a monorepo's root to its members.
	inheritedKeys = []string{"pi", "advisory", "timeout", "rules", "ignore", "exercise", "route", "pack", "sandbox", "live"}
	memberKeys    = slices.Concat(inheritedKeys, []string{"expect", "guards", "scenarios"})
	worldKeys     = []string{"args", "env", "files", "fixture", "git", "trust", "settings", "companions", "bin", "http", "ui"}
	actionKeys    = []string{"when", "bash", "run", "do", "keys"}
	dialogKinds   = []string{"confirm", "select", "input", "editor"}
	operatorKeys  = []string{"equals", "contains", "matches", "all", "any", "not", "count"}
	subjectKeys   = []string{
		"text", "system", "user", "messages", "tools", "requests", "side", "calls", "notify", "dialogs",
		"status", "widget", "entries", "sent", "stdout", "stderr", "screen", "files", "bin", "http",
	}
)

// shapes lists the keys of every kind of map that the loader reads. A test holds the JSON Schema to it.
var shapes = map[string][]string{
	"config":       slices.Concat(memberKeys, []string{"workspace"}),
	"member":       memberKeys,
	"workspace":    {"exclude", "together", "packages"},
	"ignore":       {"rule", "file", "name", "reason"},
	"exercise":     {"skip"},
	"pack":         {"command", "dir"},
	"sandbox":      {"env", "read", "network"},
	"live":         {"env", "network", "url", "turns"},
	"expect":       append(inspect.Kinds(), "files"),
	"expect names": {"count", "include", "exactly"},
	"expect files": {"include", "exclude"},

	"guards": slices.Concat(worldKeys, []string{"rows"}),
	"guard":  {"name", "bash", "calls", "with", "expect", "reason", "cwd", "entries", "ui"},
	"entry":  {"type", "data", "user", "assistant"},
	"scenario": slices.Concat(worldKeys, []string{
		"name", "mode", "size", "timeout", "provider", "live", "threshold", "mocks", "side", "entries", "steps", "expect",
	}),
	"size":            {"columns", "rows"},
	"provider":        {"model", "url"},
	"git":             {"branch"},
	"step":            slices.Concat(actionKeys, []string{"model", "ui", "expect", "save"}),
	"step expect":     slices.Concat(subjectKeys, []string{"exit", "error"}),
	"scenario expect": subjectKeys,
	"reply":           {"says", "calls", "with", "expect", "save", "error"},
	"call":            {"calls", "with", "expect", "save"},
	"call expect":     {"text", "error", "blocked", "reason", "details", "mocked"},
	"provider error":  {"status", "message"},
	"save":            {"from", "matches"},
	"side reply":      {"if", "says", "error", "model"},
	"mock":            {"if", "text", "content", "details", "error", "isError", "real"},
	"ui":              dialogKinds,
	"answer":          {"title", "answer", "index", "cancel"},
	"bin reply":       {"if", "output", "stderr", "jsonl", "exit", "delay", "files"},
	"http reply":      {"if", "status", "headers", "body", "json"},
	"matcher":         operatorKeys,
	"count":           {"min", "max"},
}

// subjectFields lists the fields that a matcher may name beside its operators.
var subjectFields = map[string][]string{
	"messages": {"role", "text"},
	"tools":    {"name", "description", "parameters"},
	"requests": {"model", "system", "user", "body"},
	"side":     {"model", "system", "user", "body"},
	"calls":    {"tool", "with", "text", "details", "error", "mocked"},
	"notify":   {"text", "level"},
	"dialogs":  {"kind", "title", "message", "options"},
	"status":   {"key", "text", "cleared"},
	"widget":   {"key", "text", "cleared"},
	"entries":  {"type", "data"},
	"sent":     {"type", "text", "details"},
	"files":    {"json"},
	"bin":      {"args", "cwd"},
	"http":     {"method", "path", "query", "headers", "body", "json"},
}

// openFields hold JSON of any shape, so a matcher on them may name any field.
var openFields = []string{"details", "data", "parameters", "body", "json", "query", "headers"}

// synonyms are the words that people guess for a key, which no spelling check would find.
var synonyms = map[string][]string{
	"tool": {"calls"}, "call": {"calls"}, "args": {"with"}, "arguments": {"with"}, "input": {"with"},
	"prompt": {"when"}, "user": {"when"}, "type": {"keys"}, "press": {"keys"}, "command": {"bash", "run"},
	"text": {"says", "output", "body", "answer"}, "reply": {"says"}, "stdout": {"output", "text"}, "output": {"text"},
	"regex": {"matches"}, "pattern": {"matches"}, "includes": {"contains"}, "code": {"exit"},
	"packages": {"companions"}, "terminal": {"size"}, "versions": {"pi"}, "tests": {"scenarios"},
	"retry": {"settings"}, "compaction": {"settings"}, "exitCode": {"exit"}, "writeFiles": {"files"},
	"hosts": {"network"}, "isError": {"error"}, "notifications": {"notify"}, "notices": {"notify"},
}
