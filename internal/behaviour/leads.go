package behaviour

import (
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// A lead is a play of one tour, and the uses of it that may differ on the other release.
type lead struct {
	play evidence.Play
	// differing had another outcome in the other tour, and unpaired were not in it.
	differing, unpaired []int
}

// maxLeadsPerPlace bounds the uses that are played again for changes at one place, each with other words.
const maxLeadsPerPlace = 4

// A position is that of a use in a tour.
type position struct{ play, use int }

// leads pairs the uses of the two tours. Since a tour repeats, most of them have a pair with the same outcome.
func (c *comparison) leads() []lead {
	before, after := c.shared(c.before.Toured, c.after.Toured), c.shared(c.after.Toured, c.before.Toured)
	waiting := map[string][]position{}
	for i, l := range before {
		for j, use := range l.play.Uses {
			waiting[identity(l.play, use)] = append(waiting[identity(l.play, use)], position{i, j})
		}
	}
	edits := map[string][]string{}
	for i, l := range after {
		for j, use := range l.play.Uses {
			id := identity(l.play, use)
			if len(waiting[id]) == 0 {
				after[i].unpaired = append(after[i].unpaired, j)
				continue
			}
			pair := waiting[id][0]
			waiting[id] = waiting[id][1:]
			old, current := before[pair.play].play, l.play
			old.Uses, current.Uses = old.Uses[pair.use:], current.Uses[j:]
			if hasNewEdit(c.differences(0, round{old, current}), edits) {
				after[i].differing = append(after[i].differing, j)
			}
		}
	}
	for _, unpaired := range waiting {
		for _, at := range unpaired {
			before[at.play].unpaired = append(before[at.play].unpaired, at.use)
		}
	}
	return slicex.Filter(slices.Concat(after, before), func(l lead) bool { return len(l.differing)+len(l.unpaired) > 0 })
}

var wordWithDigit = regexp.MustCompile(`"[^"]*\d[^"]*" ?`)

// hasNewEdit keeps a change that shows in every turn, or a number that is new in every call, from having them all played again.
func hasNewEdit(differences []evidence.Difference, edits map[string][]string) (found bool) {
	for _, d := range differences {
		for _, change := range d.Changes {
			place, edit := placeOf(d.Subject, change), wordWithDigit.ReplaceAllString(editOf(change), "")
			if !slices.Contains(edits[place], edit) && len(edits[place]) < maxLeadsPerPlace {
				edits[place], found = append(edits[place], edit), true
			}
		}
	}
	return found
}

// identity is what was done in a use, without what its steps have learnt of their outcome.
func identity(play evidence.Play, use evidence.Played) string {
	parts := play.Launch.Print()
	for _, step := range use.Steps {
		parts = append(parts, string(step.Action), step.Text(), jsonx.String(step.UI))
		for _, reply := range step.Model {
			for _, call := range reply.Calls {
				parts = append(parts, call.Tool, jsonx.String(call.With))
			}
		}
	}
	return strings.Join(parts, "\n")
}

// shared returns the plays of a tour without what only one release has: its uses, and the launches with its flag or model.
func (c *comparison) shared(plays, others []evidence.Play) []lead {
	plays = slicex.Filter(plays, func(play evidence.Play) bool {
		launch := play.Launch
		return launch.Provider == "" && len(launch.Args) == 0 || slices.ContainsFunc(others, func(other evidence.Play) bool {
			return other.Launch.Provider == launch.Provider && slices.Equal(other.Launch.Args, launch.Args)
		})
	})
	return slicex.Map(plays, func(play evidence.Play) lead {
		play.Uses = slicex.Filter(play.Uses, func(use evidence.Played) bool { return !slices.Contains(c.oneSided, named(use)) })
		return lead{play: play}
	})
}

// named returns the subject of a use without its file, which may have moved.
func named(use evidence.Played) evidence.Claim {
	return evidence.Claim{Kind: use.Subject.Kind, Name: use.Subject.Name}
}

func oneSided(before, after []evidence.Play) []evidence.Claim {
	subjects := func(plays []evidence.Play) (all []evidence.Claim) {
		for _, play := range plays {
			all = slicex.AppendNew(all, slicex.Map(play.Uses, named)...)
		}
		return slicex.Filter(all, func(c evidence.Claim) bool { return c.Name != "" })
	}
	return slices.Concat(slicex.Without(subjects(before), subjects(after)), slicex.Without(subjects(after), subjects(before)))
}
