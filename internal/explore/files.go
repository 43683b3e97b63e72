package explore

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// This file makes up the files and folders that the package has looked for.

const (
	maxFiles = 40
	// piSettings is always there, and gets only what the package's pages show of it.
	piSettings = evidence.AgentFolder + "settings.json"
	markdown   = "---\nname: test\ndescription: A test\ntools: read, bash\n---\n# Test\n\n- [ ] Read `README.md`.\n"
)

// contents has what a file holds by its extension, unless the package's pages have an example.
var contents = map[string]string{
	".json": scenario.AnyJSON, ".jsonc": scenario.AnyJSON, ".jsonl": scenario.AnyJSON + "\n", ".md": markdown, ".txt": "test\n",
	".yaml": "name: test\n", ".yml": "name: test\n", ".toml": "name = \"test\"\n", ".env": "TEST=test # A comment\nexport QUOTED=\"a b\"\n",
}

// notMadeUp matches the paths whose content Pi or Git would act on.
var notMadeUp = regexp.MustCompile(`(^|/)(\.git|bin|extensions|themes|npm|git|sessions)$|(^|/)(\.git|bin|sessions)/|^~/\.pi/agent/(auth|models|keybindings)\.json$`)

// addPath reports whether it has made a file or a folder. What the package saves by itself is left to it.
func (e *explorer) addPath(s *scenario.Scenario, w evidence.Want, all evidence.Effects) (added bool) {
	isBelow := func(name string) bool { return strings.HasPrefix(name, w.Name+"/") }
	name, extension := evidence.InWorld(w.Name), path.Ext(w.Name)
	savedByItself := slices.ContainsFunc(all.Writes, func(saved evidence.Write) bool { return saved.Path == w.Name || isBelow(saved.Path) })
	files := map[string]string{}
	switch {
	case w.Name == piSettings || w.Name == ".pi/settings.json":
		if example := e.exampleOf(name); example != "" && w.Name == piSettings {
			files[name] = example
		}
	case notMadeUp.MatchString(name) || savedByItself:
	case contents[extension] != "" && w.Kind != evidence.WantsFolder:
		files[name] = cmp.Or(e.exampleOf(name), contents[extension])
	case w.Kind == evidence.WantsFolder || w.Kind == evidence.WantsPath && extension == "":
		for _, entry := range []string{"test.md", "test.json", "test/SKILL.md"} {
			if e.CodeMatches(namesEntry[entry]) {
				files[name+"/"+entry] = contents[path.Ext(entry)]
			}
		}
	}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		clashes := func(other string) bool {
			return strings.HasPrefix(file+"/", other+"/") || strings.HasPrefix(other, file+"/")
		}
		if taken := slices.Concat(slices.Collect(maps.Keys(s.Files)), slices.Collect(maps.Keys(e.Given.Files))); len(s.Files) < maxFiles && !slices.ContainsFunc(taken, clashes) {
			s.Files[file], added = files[file], true
		}
	}
	return added
}

var namesEntry = map[string]*regexp.Regexp{
	"test.md": regexp.MustCompile(`\.md\b`), "test.json": regexp.MustCompile(`["'\\]\.json\b`), "test/SKILL.md": regexp.MustCompile(`SKILL\.md`),
}

var codeBlock = regexp.MustCompile("(?s)```(\\w*)[^\\n]*\\n(.*?)```")

// exampleOf returns the block of code that follows a file's name in the package's pages, or "".
func (e *explorer) exampleOf(file string) string {
	const near = 600
	for _, text := range e.Docs {
		for _, at := range codeBlock.FindAllStringSubmatchIndex(text, -1) {
			language, block := text[at[2]:at[3]], text[at[4]:at[5]]
			fits := language != "" && strings.HasPrefix(strings.TrimPrefix(path.Ext(file), "."), strings.TrimSuffix(language, "c"))
			if strings.HasPrefix(language, "json") {
				lines := slicex.Filter(strings.Split(block, "\n"), func(line string) bool { return !strings.HasPrefix(strings.TrimSpace(line), "//") })
				block = strings.Join(slicex.Map(lines, func(line string) string { line, _, _ = strings.Cut(line, " // "); return line }), "\n")
				fits = fits && gjson.Valid(block) && !gjson.Get(block, "[packages,extensions,defaultProvider].0").Exists()
				fits = fits && (gjson.Parse(block).IsObject() || path.Base(file) != "settings.json")
			}
			if fits && strings.Contains(text[max(0, at[0]-near):at[5]], path.Base(file)) {
				return scenario.Literal(block)
			}
		}
	}
	return ""
}
