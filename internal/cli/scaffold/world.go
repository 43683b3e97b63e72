package scaffold

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/pipeline"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/mask"
	"github.com/piverify/piverify/internal/sys/rewrite"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/internal/sys/yamltext"
	"github.com/piverify/piverify/report"
)

// learnWorlds tours the members, sealed, to see what they ask for. A package may ask for a host only once it has a key, so that gives a second tour.
// What a tour finds wrong is left for a verification to report.
func learnWorlds(ctx context.Context, options pipeline.Options, file configFile, dir string, members []member) error {
	// A member's own config gets nothing from init, and may give its tour real effects.
	asking := slicex.Filter(members, func(m member) bool { return !m.configured })
	if len(asking) == 0 {
		return nil
	}
	options.Targets = slicex.Map(asking, func(m member) string { return m.target })
	options.NoTour, options.Pi = false, []string{asking[0].runs[len(asking[0].runs)-1].Pi}
	for range 2 {
		draft, err := file.draft(compose(dir, members))
		if err != nil {
			return err
		}
		toured, err := pipeline.RunDraft(ctx, options, draft)
		if err != nil {
			return err
		}
		var secrets mask.Set
		secrets.Add(toured.Evidence.Secrets()...)
		hasKeys := false
		for i := range members {
			for _, p := range toured.Evidence.Packages {
				if m := &members[i]; p.Target == m.target && len(p.Runs) > 0 {
					m.asked = m.asked.Plus(rewrite.Strings(p.Runs[0].AllTraces().Effects(), secrets.Text))
					hasKeys = hasKeys || slices.ContainsFunc(m.asked.Wants, evidence.Want.IsCredential)
				}
			}
		}
		if !hasKeys {
			break
		}
	}
	return nil
}

// withdrawWorlds takes the world from each package that failed with one, and reports whether there was one.
func withdrawWorlds(members []member, result *report.Report) (changed bool) {
	for i, m := range members {
		if m.failedIn(result) && m.world() != nil {
			members[i].asked, changed = evidence.Effects{}, true
		}
	}
	return changed
}

// world gives each host and each missing program the answer that it has had so far, since a made-up reply would count as real.
func (p member) world() []string {
	var env, http, bin []string
	for _, variable := range p.asked.WantsOf(evidence.WantsVariable) {
		env = append(env, commentedUnless(variable.IsCredential(), yamltext.Scalar(variable.Name)+": made-up"))
	}
	requests := map[string][]evidence.HTTPRequest{}
	for _, request := range p.asked.Unanswered() {
		if scenario.CanStandIn(request.Host) {
			requests[request.Host] = append(requests[request.Host], request)
		}
	}
	for _, host := range slices.Sorted(maps.Keys(requests)) {
		http = append(http, yamltext.Scalar(host)+":")
		for _, request := range requests[host][:min(len(requests[host]), mostRequests)] {
			http = append(http, "  # - "+yamltext.Map(append(request.Condition(), "json: {}")...))
		}
		http = append(http, "  - fail: refuse")
	}
	for _, program := range p.asked.WantsOf(evidence.WantsProgram) {
		if name := program.Name; !program.Found {
			bin = append(bin, yamltext.Scalar(name)+": absent # or [{output: WORDS}]")
		} else {
			bin = append(bin, commentedUnless(false, yamltext.Scalar(name)+": [{output: WORDS}]"))
		}
	}
	lines := block("world", slices.Concat(block("env", env), block("http", http), block("bin", bin)))
	if lines == nil {
		return nil
	}
	return slices.Concat([]string{"# What the package asked for. Give it real replies, and the tour goes further."}, lines, []string{""})
}

const mostRequests = 8

func commentedUnless(inForce bool, line string) string {
	if inForce {
		return line
	}
	return "# " + line
}

// block returns a key with its lines. The key is a comment too if they all are.
func block(key string, lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	onlyComments := slicex.Every(lines, func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "#") })
	return append([]string{commentedUnless(!onlyComments, key+":")}, prefixed("  ", lines)...)
}
