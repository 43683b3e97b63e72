package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/report"
)

func init() {
	register(Rule{
		Rule: report.Rule{
			ID: "name-clash", Severity: report.Error,
			Summary: "Two extensions or packages claim one name.",
			Explanation: "With a tool or a flag claimed twice, Pi will not start. Two commands are renamed `x:1` and `x:2`. Of two skills " +
				"or prompts, the later is dropped. Between the packages of a monorepo it is a warning, unless " +
				"`workspace.together` is set. Replacing a built-in tool is not a clash.",
			Example: `pi.registerCommand("hello", …)    // in both extensions/a.ts and extensions/b.ts`,
			Fix:     "Rename one of them.",
		},
		Needs:    []evidence.Kind{evidence.OfLoad, evidence.OfGroups},
		CheckRun: checkOwnClashes, CheckSet: checkGroupClashes,
	})
}

// clashOutcomes say what Pi does when a name of each kind is taken twice.
var clashOutcomes = map[string]string{
	evidence.Tools:    "Pi will not start with both.",
	evidence.Flags:    "Pi will not start with both.",
	evidence.Commands: "Pi renames them to NAME:1 and NAME:2, so the plain command is gone.",
	evidence.Skills:   "Pi drops the later one.",
	evidence.Prompts:  "Pi drops the later one.",
}

// A clash is the last claim to a name, and all the files or packages that take it.
type clash struct {
	evidence.Claim
	owners []string
}

// clashes finds the names with several owners. A claim's File is its owner.
func clashes(claims []evidence.Claim) []clash {
	var all []clash
	index := map[[2]string]int{}
	for _, c := range claims {
		key := [2]string{c.Kind, c.Name}
		if _, ok := index[key]; !ok {
			index[key], all = len(all), append(all, clash{})
		}
		if found := &all[index[key]]; !slices.Contains(found.owners, c.File) {
			found.Claim, found.owners = c, append(found.owners, c.File)
		}
	}
	return slices.DeleteFunc(all, func(c clash) bool { return len(c.owners) < 2 || clashOutcomes[c.Kind] == "" })
}

func (c clash) diagnostic(fix string) Diagnostic {
	outcome := strings.ReplaceAll(clashOutcomes[c.Kind], "NAME", "/"+c.Name)
	return diagnostic(fmt.Sprintf("The %s %q is claimed by %s. %s", singular(c.Kind), c.Name, strings.Join(c.owners, " and "), outcome), fix).about(c.Name)
}

func (c clash) explains(f fault) bool {
	return f.Code == evidence.CodeConflict && strings.Contains(f.Message, c.Name+`"`)
}

func checkOwnClashes(r run) (found []Diagnostic) {
	if r.Loaded == nil {
		return nil
	}
	for _, c := range clashes(r.Loaded.Claims) {
		d := c.diagnostic("rename one, or keep one of the files from being loaded.")
		found = append(found, d.at(declaration(r, c.Claim)).causing(effectsOf(r, c.explains)))
	}
	return found
}

func groupClashes(group evidence.Group) []clash {
	var claims []evidence.Claim
	for _, m := range group.Members {
		for _, c := range m.Claims {
			claims = append(claims, evidence.Claim{Kind: c.Kind, Name: c.Name, File: m.Name})
		}
	}
	return clashes(claims)
}

func checkGroupClashes(set *evidence.Set) (found []Diagnostic) {
	for _, group := range set.Groups {
		for _, c := range groupClashes(group) {
			slices.Sort(c.owners)
			owners := slices.DeleteFunc(slices.Clone(group.Members), func(m evidence.Member) bool { return !slices.Contains(c.owners, m.Name) })
			if slices.ContainsFunc(owners, func(m evidence.Member) bool { return !m.Unchanged }) {
				found = append(found, c.diagnostic("rename it in one of the packages.").among(group, owners))
			}
		}
	}
	return found
}
