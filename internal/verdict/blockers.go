package verdict

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/source/functions"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/internal/sys/yamltext"
	"github.com/piverify/piverify/report"
)

// A stretch is a part of the code, and how many of its functions did not run and have no blocker yet.
type stretch struct {
	functions.Part
	notRun int
	// entered says that its first function ran.
	entered bool
}

// blockers puts each function that did not run behind something that the package looked for and did not really get:
// those in the parts of the code that were on the stack then, and in the parts that these name and that never ran.
func blockers(p *evidence.Package) (all []report.Blocker) {
	files := evidence.MergeFunctions(p.Runs)
	stretches, asked := stretchesOf(p, files), toured(p)
	for _, kind := range []evidence.WantKind{evidence.WantsHost, evidence.WantsProgram, evidence.WantsVariable, evidence.WantsFolder, evidence.WantsFile, evidence.WantsPath} {
		for _, want := range asked.WantsOf(kind) {
			b := blockerOf(want, asked)
			switch {
			case b.Kind == "":
			case !want.IsPath():
				b.Functions = claimBehind(stretches, want.Places)
			// Most files are optional, and their absence does not stop the callers.
			case namesPath(p, want.Name):
				b.Functions = claimBehind(stretches, want.Places[:min(2, len(want.Places))])
			}
			all = append(all, b)
		}
	}
	for _, file := range slices.Sorted(maps.Keys(files)) {
		rest := report.Blocker{Kind: "steps", Name: file, Needs: "a scenario that leads to them"}
		for _, s := range slicex.Filter(stretches, func(s *stretch) bool { return s.File == file }) {
			rest.Functions += s.notRun
		}
		all = append(all, rest)
	}
	all = slicex.Filter(all, func(b report.Blocker) bool { return b.Functions > 0 })
	slices.SortStableFunc(all, func(a, b report.Blocker) int { return cmp.Compare(b.Functions, a.Functions) })
	return all
}

// toured returns the effects of the tours. In a made-up world a host that got an answer has still had no real one.
func toured(p *evidence.Package) (all evidence.Effects) {
	for _, r := range slices.Backward(p.Runs) {
		for _, t := range r.Tour.Traces() {
			if t.Intent == scenario.Supplied {
				t.Effects.Hosts = slicex.Filter(t.Effects.AnsweredHosts, func(host string) bool { return !slices.Contains(all.AnsweredHosts, host) })
				t.Effects.AnsweredHosts, t.Effects.AnsweredPrograms = nil, nil
			}
			all = all.Plus(t.Effects)
		}
	}
	all.Hosts = slicex.Filter(all.Hosts, func(host string) bool { return !evidence.IsMadeUpHost(host) })
	return all
}

func stretchesOf(p *evidence.Package, files map[string][]evidence.Function) (all []*stretch) {
	for _, file := range slices.Sorted(maps.Keys(files)) {
		parts := functions.Outline(file, p.Text[file])
		for i, part := range parts {
			own := slicex.Filter(files[file], func(f evidence.Function) bool { return f.Line >= part.Line && (f.Line < part.End || i == len(parts)-1) })
			count := evidence.CountFunctions(own)
			all = append(all, &stretch{Part: part, notRun: count.Total - count.Ran, entered: len(own) > 0 && own[0].Ran})
		}
	}
	return all
}

// claimBehind returns how many functions lie behind some places, and leaves none of them to another blocker.
func claimBehind(stretches []*stretch, places []evidence.Place) (count int) {
	queue := slicex.Filter(stretches, func(s *stretch) bool {
		return slices.ContainsFunc(places, func(at evidence.Place) bool { return at.File == s.File && s.Line <= at.Line && at.Line < s.End })
	})
	for ; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		count, from.notRun = count+from.notRun, 0
		queue = slicex.AppendNew(queue, slicex.Filter(stretches, func(s *stretch) bool {
			return !s.entered && s.notRun > 0 && s.Name != "" && slices.Contains(from.Uses, s.Name)
		})...)
	}
	return count
}

// dataFile matches the files that a world can hold.
var dataFile = regexp.MustCompile(`\.(json[lc]?|md|txt|ya?ml|toml|env)$`)

// namesPath reports whether the package's own code has the last part of a path. Otherwise it was Pi's, a dependency's or the tour's idea.
func namesPath(p *evidence.Package, name string) bool {
	return slices.ContainsFunc(p.Runs, func(r *evidence.Run) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(r.Imports.Files)), func(file string) bool { return strings.Contains(p.Text[file], path.Base(name)) })
	})
}

// blockerOf returns the zero value for a want that was met, or that is most likely for an option.
func blockerOf(want evidence.Want, asked evidence.Effects) report.Blocker {
	world := func(key, name, value string) string {
		return "world: " + yamltext.Map(key+": "+yamltext.Map(yamltext.Scalar(name)+": "+value))
	}
	b := report.Blocker{Kind: string(want.Kind), Name: want.Name}
	switch name := evidence.InWorld(want.Name); {
	case want.Found:
		return report.Blocker{}
	case want.Kind == evidence.WantsHost && slices.Contains(asked.Hosts, want.Name):
		b.Needs, b.World = "real replies from "+want.Name, evidence.StandIns(asked.RefusedRequests(want.Name))
	case want.Kind == evidence.WantsProgram && !slices.Contains(asked.AnsweredPrograms, want.Name):
		b.Needs, b.World = "the real output of "+want.Name, world("bin", want.Name, "[{output: WORDS}]")
	case want.IsCredential():
		b.Needs, b.World = "a fitting value of "+want.Name, world("env", want.Name, "VALUE")
	case want.Kind == evidence.WantsFolder:
		b.Name, b.Needs, b.World = name, "real files in "+name, world("files", name+"/NAME", "CONTENT")
	case want.IsPath() && dataFile.MatchString(want.Name) && !slices.ContainsFunc(asked.Writes, func(w evidence.Write) bool { return w.Path == want.Name }):
		b.Kind, b.Name, b.Needs, b.World = string(evidence.WantsFile), name, "a real "+name, world("files", name, "CONTENT")
	default:
		return report.Blocker{}
	}
	return b
}

// unansweredNotes gives the lines for the requests that nothing answered, unless a blocker has them.
func unansweredNotes(p *evidence.Package, all []report.Blocker) []string {
	unanswered := slicex.Filter(toured(p).Unanswered(), func(r evidence.HTTPRequest) bool {
		return !slices.ContainsFunc(all, func(b report.Blocker) bool { return b.Kind == string(evidence.WantsHost) && b.Name == r.Host })
	})
	if len(unanswered) == 0 {
		return nil
	}
	return []string{"Some requests of the tour had no real reply. To give them one, add to piverify.yaml: " + evidence.StandIns(unanswered)}
}
