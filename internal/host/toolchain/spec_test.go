package toolchain

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/piverify/piverify/report"
)

// TestMain fixes rapid's seed, so that a run can be repeated. -rapid.seed=0 explores.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "20261225"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func catalogOf(versions ...string) *catalog {
	cat := newCatalog()
	for _, version := range versions {
		cat.Engines[version] = ""
	}
	return cat
}

func sample() *catalog {
	cat := catalogOf(strings.Fields("0.73.1 0.74.0 0.74.2 0.79.9 0.79.10 0.85.1 1.1.0 1.9.1 1.10.0 1.10.1 2.0.0-rc.1")...)
	cat.Tags = map[string]string{"latest": "1.10.1", "next": "2.0.0-rc.1"}
	return cat
}

func choose(cat *catalog, text string) ([]string, error) {
	s, err := parseSpec(text)
	if err != nil {
		return nil, err
	}
	if versions := s.choose(cat); len(versions) > 0 {
		return versions, nil
	}
	return nil, s.unmatched(cat)
}

func TestSpecForms(t *testing.T) {
	for text, want := range map[string]string{
		"1.10.0": "1.10.0", "v1.10.0": "1.10.0", "=1.10.0": "1.10.0", "2.0.0-rc.1": "2.0.0-rc.1",
		"1.10": "1.10.1", "v1.10": "1.10.1", "1.1": "1.1.0", "0.79": "0.79.10", "0.73": "0.73.1",
		"latest": "1.10.1", "next": "2.0.0-rc.1",
		">=0.74 <1": "0.74.0 0.85.1", "*": "0.73.1 1.10.1", "1": "1.1.0 1.10.1", "0.85.x": "0.85.1", ">=0.50": "0.73.1 1.10.1",
		"all:<1": "0.73.1 0.74.2 0.79.10 0.85.1", "all:<0.79.10": "0.73.1 0.74.2 0.79.9",
		"last:2": "1.9.1 1.10.1", "last:99": "0.73.1 0.74.2 0.79.10 0.85.1 1.1.0 1.9.1 1.10.1",
	} {
		if got, err := choose(sample(), text); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%q gives %v, %v; want %s", text, got, err, want)
		}
	}
}

func TestBadSpecsAreInputErrors(t *testing.T) {
	for text, want := range map[string]string{
		"0.999.0": "the nearest is 0.85.1 or 1.1.0, and latest is 1.10.1",
		"0.80":    "the nearest is 0.79.10 or 0.85.1",
		">=3":     `no supported Pi release matches ">=3"`,
		"0.60.0":  "older than 0.73.1",
		"0.60":    "older than 0.73.1",
		"lastest": "did you mean latest?",
		"last:0":  "a count of 1 or more",
		"last:x":  "a count of 1 or more",
		"all:new": "not a Pi version or range",
		"1.2.3.4": "not a Pi version or range",
		"":        "not a Pi version or range",
	} {
		_, err := choose(sample(), text)
		if _, ok := errors.AsType[*report.InputError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want an input error with %q", text, err, want)
		}
	}
}

func TestDefaultFromPeers(t *testing.T) {
	for _, test := range []struct {
		peers map[string]string
		want  string // required, then advisory
	}{
		{nil, "[1.10.1] []"},
		{map[string]string{agentPackage: "*", "typebox": "^1.1.0"}, "[1.10.1] []"},
		{map[string]string{agentPackage: "catalog:"}, "[1.10.1] []"},
		{map[string]string{agentPackage: ">=0.79.0"}, "[0.79.9 1.10.1] []"},
		{map[string]string{agentPackage: "^0.74.0"}, "[0.74.0 0.74.2] [1.10.1]"},
		{map[string]string{agentPackage: ">=0.74", scope + "pi-tui": ">=0.80 <1.10", scope + "pi-ai": "*"}, "[0.85.1 1.9.1] [1.10.1]"},
		{map[string]string{agentPackage: "<1"}, "[0.85.1] [1.10.1]"},
		{map[string]string{formerPackage: ">=0.50.0"}, "[0.73.1 1.10.1] []"},
		{map[string]string{agentPackage: ">=0.50.0"}, "[0.74.0 1.10.1] []"},
		{map[string]string{formerPackage: "^0.60.0"}, "[] []"},
	} {
		if got := fmt.Sprint(readPeers(test.peers).choose(sample())); got != test.want {
			t.Errorf("peers %v give %s, want %s", test.peers, got, test.want)
		}
	}
}

// A numbered version is ordered without the code under test.
type numbered [3]int

func (n numbered) String() string { return fmt.Sprintf("%d.%d.%d", n[0], n[1], n[2]) }

func compareNumbered(a, b numbered) int { return slices.Compare(a[:], b[:]) }

var someVersion = rapid.Custom(func(t *rapid.T) numbered {
	return numbered{rapid.IntRange(1, 2).Draw(t, "major"), rapid.IntRange(8, 11).Draw(t, "minor"), rapid.IntRange(8, 11).Draw(t, "patch")}
})

func TestResolutionProperties(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := rapid.SliceOfNDistinct(someVersion, 1, 20, rapid.ID).Draw(t, "published")
		floor, count := someVersion.Draw(t, "floor"), rapid.IntRange(1, 9).Draw(t, "count")
		slices.SortFunc(all, compareNumbered)
		cat := catalogOf("3.0.0-rc.1")
		var above, minorsAbove, minors, inMinor []string
		for i, v := range all {
			cat.Engines[v.String()] = ""
			newestPatch := i == len(all)-1 || [2]int(all[i+1][:2]) != [2]int(v[:2])
			if newestPatch {
				minors = append(minors, v.String())
			}
			if newestPatch && [2]int(v[:2]) == [2]int(floor[:2]) {
				inMinor = []string{v.String()}
			}
			if compareNumbered(v, floor) >= 0 {
				above = append(above, v.String())
				if newestPatch {
					minorsAbove = append(minorsAbove, v.String())
				}
			}
		}
		var edges []string
		if len(above) > 0 {
			edges = slices.Compact([]string{above[0], above[len(above)-1]})
		}
		for text, want := range map[string][]string{
			">=" + floor.String():                    edges,
			"all:>=" + floor.String():                minorsAbove,
			fmt.Sprint("last:", count):               minors[max(0, len(minors)-count):],
			fmt.Sprintf("%d.%d", floor[0], floor[1]): inMinor,
			"latest":                                 {all[len(all)-1].String()},
			"v" + all[0].String():                    {all[0].String()},
		} {
			if got, err := choose(cat, text); !slices.Equal(got, want) || (err != nil) != (len(want) == 0) {
				t.Fatalf("%q gives %v, %v; want %v", text, got, err, want)
			}
		}
		if required, advisory := readPeers(map[string]string{agentPackage: ">=" + floor.String()}).choose(cat); !slices.Equal(required, edges) || advisory != nil {
			t.Fatalf("a floor of %s gives %v and %v, want %v", floor, required, advisory, edges)
		}
	})
}

func TestAnyTextResolvesOrIsAnInputError(t *testing.T) {
	pieces := rapid.SampledFrom(strings.Split("0,1,10,74,.,.,x,*,v,>,=,<,^,~, ,||,-,+,all:,last:,latest,é", ","))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 7).Draw(t, "pieces"), "")
		versions, err := choose(sample(), text)
		if _, isInput := errors.AsType[*report.InputError](err); isInput == (len(versions) > 0) {
			t.Fatalf("%q gives %v, %v", text, versions, err)
		}
		if !slices.IsSortedFunc(versions, compareVersions) || len(keep(slices.Clone(versions), sample().has)) != len(versions) {
			t.Fatalf("%q gives %v, which is out of order or not published", text, versions)
		}
	})
}

func TestCondaOffers(t *testing.T) {
	summer := time.Date(2026, time.July, 1, 0, 0, 0, 0, time.UTC)
	const list = `[{"version": "24.1.0"}, {"version": "25.0.0"}, {"version": "26.2.0"}]`
	want := []offer{{"24.1.0", true}, {"25.0.0", false}, {"26.2.0", false}}
	for _, answer := range []string{`{"result": {"pkgs": ` + list + `}}`, `{"nodejs": ` + list + `}`} {
		if got := condaOffers(answer, summer); !slices.Equal(got, want) {
			t.Errorf("condaOffers(%s) = %v, want %v", answer, got, want)
		}
	}
	if winter := summer.AddDate(0, 6, 0); !isLTS(26, winter) || isLTS(27, winter) || !isLTS(27, winter.AddDate(1, 0, 0)) {
		t.Error("26 gets long-term support in late 2026, and 27 a year later")
	}
}
