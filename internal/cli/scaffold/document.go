package scaffold

import (
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/yamltext"
	"github.com/piverify/piverify/report"
)

// A member is a verified package to write settings for.
type member struct {
	target string
	// key names it in a monorepo's config.
	key string
	// configured says that it has a config of its own.
	configured bool
	published  bool
	// runs are on the Pi versions to pin. There is at least one, and each has an inventory.
	runs  []report.Run
	tools []evidence.Tool
	// floor is the oldest Pi that has the API that it uses, if that is to be pinned too.
	floor *report.NeedsPi
	// offered names the tools that the first scenario expects the model to be given.
	offered []string
	// asked is what a tour saw it ask its world for.
	asked evidence.Effects
}

const header = `# yaml-language-server: $schema=https://raw.githubusercontent.com/piverify/piverify/main/piverify.schema.json
# Every key: https://github.com/piverify/piverify/blob/main/docs/config.md
`

// single returns the config of one package.
func single(p member) []byte {
	return document(slices.Concat(p.floorComment(), versions(p.versions()), baseline(p)), p.settings())
}

// monorepo returns the one config of a monorepo's root.
func monorepo(members []member) []byte {
	shared := commonest(members)
	lines := []string{
		"workspace:",
		"  # Uncomment if users install these side by side. A clash between them is then an error.",
		"  # together: true",
	}
	var entries []string
	for _, p := range members {
		var own []string
		if !slices.Equal(p.versions(), shared) {
			own = append(p.floorComment(), "pi: "+list(p.versions()))
		}
		if !p.configured {
			own = append(own, p.settings()...)
		}
		if len(own) > 0 {
			entries = slices.Concat(entries, []string{"", yamltext.Scalar(p.key) + ":"}, prefixed("  ", own))
		}
	}
	if len(entries) > 0 {
		lines = slices.Concat(lines, []string{"", "  packages:"}, prefixed("    ", entries[1:]))
	}
	return document(append(versions(shared), baseline(members...)...), lines)
}

// baseline turns the comparison on if any of the members is published. For the others it is then a note.
func baseline(members ...member) []string {
	if !slices.ContainsFunc(members, func(m member) bool { return m.published }) {
		return nil
	}
	return []string{"# Compare with the last published release, and try the upgrade from it.", "baseline: latest"}
}

func document(blocks ...[]string) []byte {
	text := header
	for _, lines := range blocks {
		text += "\n" + strings.Join(lines, "\n") + "\n"
	}
	return []byte(text)
}

func versions(pinned []string) []string {
	return []string{
		"# These must pass. They are exact, so that a new Pi cannot fail an old commit.",
		"pi: " + list(pinned),
		"# These are reported, and never fail the run.",
		"advisory: [latest]",
		"# Add latest+bun to either list to verify on Pi's compiled binary too.",
	}
}

func (p member) versions() []string {
	var versions []string
	if p.floor != nil {
		versions = append(versions, p.floor.Version)
	}
	for _, run := range p.runs {
		versions = append(versions, run.Pi)
	}
	return versions
}

// commonest returns the Pi versions that most members have.
func commonest(members []member) []string {
	var best []string
	votes, most := map[string]int{}, 0
	for _, p := range members {
		key := list(p.versions())
		if votes[key]++; votes[key] > most {
			best, most = p.versions(), votes[key]
		}
	}
	return best
}

func (p member) settings() []string {
	return slices.Concat(p.expect(), []string{""}, p.world(), p.scenarios())
}
