package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/sys/fsx"
)

const functionsPerFile = 150

// A fixture is a generated package, or a monorepo of several.
type fixture struct {
	name string
	// These count each package's helper files, guard rows, and tools beside the first.
	packages, files, guards, tools int
}

const entry = `%[1]s
// Edited at %[3]d.
export default function (pi: any): void {
  for (let i = 0; i <= %[4]d; i++) pi.registerTool({
    name: "%[2]s" + (i || ""), label: "Greet", description: "Greets a person",
    parameters: { type: "object", properties: { name: { type: "string" } } },
    async execute(_id: string, args: { name: string }) {
      return { content: [{ type: "text", text: "Hello " + args.name }], details: { helpers: helpers.length } };
    },
  });
  pi.on("tool_call", (event: any) => (event.input.command?.includes("--force") ? { block: true, reason: "forced" } : undefined));
}
`

const playbook = `scenarios:
  - name: greets
    steps:
      - when: Greet Ada
        model:
          - {calls: %s, with: {name: Ada}, expect: {text: Hello Ada}}
          - says: Done.
`

// write writes the fixture below parent. From one call to the next, only each package's entry differs.
func (f fixture) write(parent string) (dir string, err error) {
	dir = filepath.Join(parent, f.name)
	if f.packages == 1 {
		return dir, f.writePackage(dir, f.name, "greet")
	}
	err = fsx.WriteFile(filepath.Join(dir, "package.json"), []byte(`{"private": true, "workspaces": ["packages/*"]}`), 0o644)
	for i := range f.packages {
		err = errors.Join(err, f.writeMember(dir, i))
	}
	return dir, err
}

func (f fixture) writeMember(root string, i int) error {
	name := fmt.Sprintf("%s-%d", f.name, i)
	return f.writePackage(filepath.Join(root, "packages", name), name, fmt.Sprintf("greet_%d", i))
}

func (f fixture) writePackage(dir, name, tool string) (err error) {
	write := func(file, text string) {
		err = errors.Join(err, fsx.WriteFile(filepath.Join(dir, file), []byte(text), 0o644))
	}
	var imports, helpers, guards strings.Builder
	for i := range f.files {
		write(fmt.Sprintf("lib/m%d.ts", i), helperFile(i))
		fmt.Fprintf(&imports, "import * as m%d from \"./lib/m%[1]d.ts\";\n", i)
		fmt.Fprintf(&helpers, "m%d, ", i)
	}
	for i := range f.guards {
		if i == 0 {
			guards.WriteString("guards:\n")
		}
		fmt.Fprintf(&guards, "  - {name: row %d, bash: git push origin b%[1]d%s}\n", i, []string{" --force, expect: block", ", expect: allow"}[i%2])
	}
	fmt.Fprintf(&imports, "const helpers: object[] = [%s];", helpers.String())
	write("index.ts", fmt.Sprintf(entry, imports.String(), tool, time.Now().UnixNano(), f.tools))
	write("piverify.yaml", fmt.Sprintf(playbook, tool)+guards.String())
	write("package.json", fmt.Sprintf(`{"name": "pi-%s", "version": "1.0.0", "type": "module", "pi": {"extensions": ["./index.ts"]}}`, name))
	return err
}

func helperFile(n int) string {
	var text strings.Builder
	for i := range functionsPerFile {
		fmt.Fprintf(&text, "export function f%d(a: number, b: string): string {\n  return `${a + %[1]d}:${b.slice(%d)}`;\n}\n", i, n)
	}
	return text.String()
}

// breakEntry makes the entry of a one-package fixture throw as it loads.
func (fixture) breakEntry(dir string) error {
	return os.WriteFile(filepath.Join(dir, "index.ts"), []byte("export default function (pi: any): void { pi.registerGreeting(); }\n"), 0o644)
}

// changeAnswer makes the tool of a one-package fixture greet in other words.
func (fixture) changeAnswer(dir string) error {
	file := filepath.Join(dir, "index.ts")
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return fsx.WriteFile(file, []byte(strings.Replace(string(text), `"Hello "`, `"Hi "`, 1)), 0o644)
}
