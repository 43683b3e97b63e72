package config

import (
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/scenario/grammar"
	"github.com/piverify/piverify/smoke"
)

var (
	// inheritedKeys pass from a monorepo's root to its members.
	inheritedKeys = []string{"pi", "advisory", "timeout", "rules", "ignore", "tour", "exercise", "baseline", "route", "pack", "plugin", "sandbox", "live"}
	memberKeys    = slices.Concat(inheritedKeys, []string{"expect", "guards", "scenarios", "include"})
	worldKeys     = []string{"args", "env", "files", "fixture", "git", "trust", "settings", "companions", "bin", "http", "ui", "setup"}
	operatorKeys  = []string{"equals", "contains", "matches", "all", "any", "not", "count"}
	compareKeys   = []string{"gt", "gte", "lt", "lte"}
	modes         = []string{"rpc", "print", "tui"}

	actions, subjects = smoke.Grammar()
)

// knownKeys lists the keys of every kind of map in a config. A test checks that the JSON schema has the same.
var knownKeys = map[string][]string{
	"config":       slices.Concat(memberKeys, []string{"workspace"}),
	"member":       memberKeys,
	"workspace":    {"exclude", "together", "packages"},
	"ignore":       {"rule", "file", "name", "reason"},
	"tour":         {"skip", "steps", "budget"},
	"exercise":     {"skip"},
	"pack":         {"command", "dir"},
	"plugin":       {"config"},
	"sandbox":      {"env", "read", "network"},
	"live":         {"env", "network", "url", "turns", "tokens", "cost"},
	"expect":       append(slices.Clone(evidence.InventoryKinds), "files", "coverage"),
	"expect names": {"count", "include", "exactly"},
	"expect files": {"include", "exclude"},

	"included file": {"guards", "scenarios"},

	"guards": slices.Concat(worldKeys, []string{"name", "pi", "rows"}),
	"guard":  {"name", "bash", "calls", "with", "expect", "reason", "cwd", "entries", "ui"},
	"entry":  {"type", "data", "user", "assistant"},
	"scenario": slices.Concat(worldKeys, []string{
		"name", "pi", "sealed", "mode", "size", "timeout", "provider", "live", "threshold", "repeat", "mocks", "side", "entries", "steps", "expect",
	}),
	"repeat":          {"times", "pass"},
	"size":            {"columns", "rows"},
	"provider":        {"model", "url"},
	"git":             {"branch"},
	"step":            slices.Concat(grammar.Keys(actions), []string{"model", "ui", "expect", "save"}),
	"step expect":     slices.Concat(grammar.Keys(subjects), []string{"exit", "error"}),
	"scenario expect": grammar.Keys(subjects),
	"reply":           {"says", "calls", "with", "expect", "save", "abort", "error"},
	"call":            {"calls", "with", "expect", "save", "abort"},
	"call expect":     {"text", "error", "blocked", "reason", "details", "mocked", "updates", "images"},
	"provider error":  {"status", "message"},
	"save":            {"from", "matches"},
	"side reply":      {"if", "says", "error", "model"},
	"mock":            {"if", "text", "content", "details", "error", "isError", "real"},
	"ui":              scenario.DialogKinds,
	"answer":          {"title", "answer", "index", "cancel"},
	"bin reply":       {"if", "output", "stderr", "jsonl", "exit", "delay", "files"},
	"http reply":      {"if", "status", "headers", "body", "json"},
	"matcher":         slices.Concat(operatorKeys, compareKeys),
	"count":           {"min", "max"},
}

// synonyms are the words that people guess for a key, which no spelling check would find.
var synonyms = map[string][]string{
	"tool": {"calls"}, "call": {"calls"}, "args": {"with"}, "arguments": {"with"}, "input": {"with"},
	"prompt": {"when"}, "user": {"when"}, "type": {"keys"}, "press": {"keys"}, "command": {"bash", "run"},
	"text": {"says", "output", "body", "answer"}, "reply": {"says"}, "stdout": {"output", "text"}, "output": {"text"},
	"regex": {"matches"}, "pattern": {"matches"}, "includes": {"contains"}, "code": {"exit"},
	"packages": {"companions"}, "terminal": {"size"}, "versions": {"pi"}, "tests": {"scenarios"},
	"retry": {"settings"}, "compaction": {"settings"}, "exitCode": {"exit"}, "writeFiles": {"files"},
	"hosts": {"network"}, "isError": {"error"}, "notifications": {"notify"}, "notices": {"notify"},
	"above": {"gt"}, "below": {"lt"}, "min": {"gte"}, "max": {"lte"}, ">": {"gt"}, ">=": {"gte"}, "<": {"lt"}, "<=": {"lte"},
	"sleep": {"wait"}, "until": {"wait"}, "before": {"setup"}, "rate": {"pass"}, "budget": {"cost"},
}
