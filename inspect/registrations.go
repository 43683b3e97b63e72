package inspect

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/source/toolschema"
	"github.com/piverify/piverify/internal/sys/suggest"
	"github.com/piverify/piverify/report"
)

// declarations are the ways in which a NAME is written where it is taken.
var declarations = map[string]string{
	"tools":    `\bname\s*:\s*["'\x60]NAME["'\x60]`,
	"commands": `registerCommand\(\s*["'\x60]NAME["'\x60]`,
	"flags":    `registerFlag\(\s*["'\x60]NAME["'\x60]`,
	"hooks":    `\bon\(\s*["'\x60]NAME["'\x60]`,
	skills:     `(?m)^name:`,
}

// declaration returns the place where a name is taken or, if that is not written out, the file that Pi gave.
func (r *run) declaration(c claim) (file string, line int) {
	if declarations[c.kind] == "" {
		return c.file, 0
	}
	pattern, err := regexp.Compile(strings.Replace(declarations[c.kind], "NAME", regexp.QuoteMeta(c.name), 1))
	if err != nil {
		return c.file, 0
	}
	for _, file := range append([]string{c.file}, slices.Sorted(maps.Keys(r.graph.Files))...) {
		if file != c.file && (c.kind == skills || r.loaded.has(extensions, file)) {
			continue
		}
		if line := r.pkg.lineOf(file, pattern); line > 0 {
			return file, line
		}
	}
	return c.file, 0
}

func (r *run) unknownEvents() []report.Finding {
	var findings []report.Finding
	for _, c := range r.loaded.claims() {
		if c.kind != "hooks" || slices.Contains(r.host.Events, c.name) {
			continue
		}
		if len(r.host.Events) == 0 {
			r.note("This Pi does not list its events, so the names of hooks were not checked.")
			break
		}
		fix := "remove the hook, or narrow the peer range to the versions that emit the event."
		if meant, ok := suggest.Closest(c.name, r.host.Events); ok && !slices.Contains(r.loaded.names("hooks"), meant) {
			fix = fmt.Sprintf("did you mean %q? If not, %s", meant, fix)
		}
		message := fmt.Sprintf("These Pi versions never emit %q, so the hook never runs.", c.name)
		findings = append(findings, about(c.name, report.UnknownEvent.Finding(message, fix).At(r.declaration(c))))
	}
	return findings
}

// refusedSchemas checks each tool as the model received it or, if it was not active, as it was registered.
func (r *run) refusedSchemas() []report.Finding {
	var findings []report.Finding
	for _, extension := range r.loaded.extensions {
		for _, tool := range extension.Tools {
			schema, offered := r.offered[tool.Name]
			if !offered {
				schema = tool.Parameters
			}
			for _, refusal := range toolschema.Check(tool.Name, schema) {
				message := fmt.Sprintf("The tool %s is refused by %s, which fails every request that offers it: %s.", tool.Name, refusal.Providers, refusal.Problem)
				findings = append(findings, about(tool.Name, report.ToolSchema.Finding(message, refusal.Fix).At(r.declaration(claim{"tools", tool.Name, extension.Path}))))
			}
		}
	}
	return findings
}
