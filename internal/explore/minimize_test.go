package explore

import (
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/sys/slicex"
)

func TestMinimizeKeepsJustWhatIsNeeded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, needed := scenario.Scenario{World: World()}, []string{}
		for n := range rapid.IntRange(0, 40).Draw(t, "steps") {
			if s.Steps = append(s.Steps, when(strconv.Itoa(n))...); rapid.IntRange(0, 9).Draw(t, "needed") == 0 {
				needed = append(needed, strconv.Itoa(n))
			}
		}
		s.Steps, needed = append(s.Steps, when("last")...), append(needed, "last")
		file := rapid.SampledFrom([]string{"", "README.md", "src/index.js"}).Draw(t, "file")
		got := Minimize(s, func(s scenario.Scenario) bool {
			inputs := slicex.Map(s.Steps, scenario.Step.Text)
			return (file == "" || s.Files[file] != "") && slicex.Every(needed, func(input string) bool { return slices.Contains(inputs, input) })
		})
		if !slices.Equal(slicex.Map(got.Steps, scenario.Step.Text), needed) || got.Branch != "" || len(got.Files) != min(len(file), 1) {
			t.Fatalf("got %q, want the steps %v and the file %q", got.Print(), needed, file)
		}
	})
}
