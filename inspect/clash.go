package inspect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

// consequences say what Pi does when a name of each kind is taken twice.
var consequences = map[string]string{
	"tools":    "Pi will not start with both.",
	"flags":    "Pi will not start with both.",
	"commands": "Pi renames them to NAME:1 and NAME:2, so the plain command is gone.",
	skills:     "Pi drops the later one.",
	prompts:    "Pi drops the later one.",
}

// A clash is a name and those who take it.
type clash struct {
	claim
	owners []string
}

// clashes finds the names with several owners. A claim's file is its owner, and a clash's is the last of them.
func clashes(claims []claim) []clash {
	var all []clash
	index := map[claim]int{}
	for _, c := range claims {
		key := claim{kind: c.kind, name: c.name}
		if _, ok := index[key]; !ok {
			index[key], all = len(all), append(all, clash{})
		}
		if found := &all[index[key]]; !slices.Contains(found.owners, c.file) {
			found.claim, found.owners = c, append(found.owners, c.file)
		}
	}
	return slices.DeleteFunc(all, func(c clash) bool { return len(c.owners) < 2 || consequences[c.kind] == "" })
}

func (c clash) finding(fix string) report.Finding {
	consequence := strings.ReplaceAll(consequences[c.kind], "NAME", "/"+c.name)
	message := fmt.Sprintf("The %s %q is claimed by %s. %s", singular(c.kind), c.name, strings.Join(c.owners, " and "), consequence)
	return about(c.name, report.NameClash.Finding(message, fix))
}

func (c clash) explains(symptom report.Finding) bool {
	return strings.Contains(symptom.Message, c.name+`" conflicts with`)
}

// ownClashes finds the names that two files of the package take.
func (r *run) ownClashes() []cause {
	if r.loaded == nil {
		return nil
	}
	var causes []cause
	for _, c := range clashes(r.loaded.claims()) {
		finding := c.finding("rename one, or keep one of the files from being loaded.").At(r.declaration(c.claim))
		causes = append(causes, cause{Finding: finding, explains: c.explains})
	}
	return causes
}

// Together loads packages in one Pi, and returns the clashes between them. Each
// must load alone, and all must be installed for the same Pi.
func Together(ctx context.Context, installs []*sandbox.Install, options Options) ([]report.Finding, error) {
	if len(installs) < 2 {
		return nil, nil
	}
	var snapshot *pi.Snapshot
	o, err := runPi(ctx, installs, pi.Options{Mode: pi.RPC, Timeout: options.Timeout}, func(p *process) (err error) {
		snapshot, err = p.Snapshot()
		return err
	})
	if err != nil {
		return nil, err
	}
	if snapshot == nil {
		snapshot = o.Snapshot
	}
	var names []string
	var claims []claim
	for i, install := range installs {
		names = append(names, install.Name)
		if snapshot != nil {
			for _, c := range holdingsOf(snapshot, o.packages[i]).claims() {
				claims = append(claims, claim{c.kind, c.name, install.Name})
			}
		}
	}
	var findings []report.Finding
	for _, c := range clashes(claims) {
		slices.Sort(c.owners)
		finding := c.finding("rename it in one of the packages.")
		finding.Packages = c.owners
		findings = append(findings, finding)
		o.Findings = slices.DeleteFunc(o.Findings, c.explains)
	}
	for _, symptom := range o.Findings {
		if symptom.Rule == report.LoadFailed {
			symptom.Message, symptom.Packages = "With the packages side by side: "+symptom.Message, names
			findings = append(findings, symptom.At("", 0))
		}
	}
	return findings, nil
}
