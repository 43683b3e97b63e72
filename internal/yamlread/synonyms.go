package yamlread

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
