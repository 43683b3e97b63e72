// Package skill finds the scripts that a skill has the model run.
package skill

import (
	"path"
	"regexp"
	"strings"
)

// A Script is a file of JavaScript or TypeScript that a skill has the model run.
type Script struct {
	File string
	// Tsx says that tsx runs it, and not Node alone.
	Tsx bool
	// Installs says that the skill first installs the script's dependencies.
	Installs bool
}

var (
	// mention matches a relative path, after any runner and any placeholder for the skill's folder.
	mention = regexp.MustCompile(`(?:\b(node|tsx|bun|deno)(?: +run)?((?: +--?[\w-]+(?:=\S+)?)*) +["']?)?` +
		`(?:\$?\{\w+\}/|<[\w -]+>/|\$[A-Z_]+/)?((?:\.\.?/)*[\w@][\w@./-]*\.(?:[cm]?[jt]s|md))\b`)
	shebang = regexp.MustCompile(`\A#!.*\b(node|tsx)\b`)
	// loaderFlag changes what Node can import.
	loaderFlag = regexp.MustCompile(`-(r|-require|-import|-(experimental-)?loader)\b`)
	// install matches a command that installs modules, but not one with -g, whose modules no script can import.
	install = regexp.MustCompile(`(?m)\b(npm|pnpm|yarn|bun)( +--?\S+( +[^-\s]\S*)?)* +(install|i|ci|add)\b( +[^-\s]| +--?[^g-]|\s*$|\s*[^\w\s-])|\b(setup|install)[\w-]*\.sh\b`)
)

// Scripts returns the scripts of the skill in a file, and of the documents in its
// folder that it leads to. Text has the content of the package's files, by path.
func Scripts(file string, text map[string]string) []Script {
	var scripts []Script
	folder, seen, installs := path.Dir(file), map[string]bool{file: true}, false
	for queue := []string{file}; len(queue) > 0; queue = queue[1:] {
		installs = installs || install.MatchString(text[queue[0]])
		for _, m := range mention.FindAllStringSubmatch(text[queue[0]], -1) {
			runner, flags, name := m[1], m[2], path.Join(folder, m[3])
			code, shipped := text[name]
			if named := shebang.FindStringSubmatch(code); runner == "" && named != nil {
				runner = named[1]
			}
			switch {
			case !shipped || seen[name]:
			case path.Ext(name) == ".md" && folder != "." && strings.HasPrefix(name, folder+"/"):
				seen[name], queue = true, append(queue, name)
			// Bun and Deno fetch what is missing. A file that nothing runs may be a template for the user's project.
			case path.Ext(name) != ".md" && (runner == "node" || runner == "tsx") && !loaderFlag.MatchString(flags):
				seen[name], installs = true, installs || install.MatchString(code)
				scripts = append(scripts, Script{File: name, Tsx: runner == "tsx"})
			}
		}
	}
	for i := range scripts {
		scripts[i].Installs = installs
	}
	return scripts
}
