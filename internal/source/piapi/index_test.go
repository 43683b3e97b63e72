package piapi_test

import (
	"errors"
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/source/apiuse"
	"github.com/piverify/piverify/internal/source/piapi"
)

func TestFindNeed(t *testing.T) {
	var versions []string
	for i := range 40 {
		versions = append(versions, strconv.Itoa(i))
	}
	// The member called n came with version n.
	use := func(n string) apiuse.Use { return apiuse.Use{Owner: "Context", Member: n} }
	for _, newest := range versions {
		asked := 0
		got, err := piapi.FindNeed(versions, []apiuse.Use{use("0"), use(newest), use(newest)}, func(version string) (piapi.Index, error) {
			asked++
			members := map[string]bool{}
			for _, member := range versions[:slices.Index(versions, version)+1] {
				members[member] = false
			}
			return piapi.Index{"Context": members}, nil
		})
		want, mostAsked := &apiuse.Need{Version: newest, Because: []apiuse.Use{use(newest)}}, 7
		if newest == "0" {
			want, mostAsked = nil, 1
		}
		if diff := cmp.Diff(want, got); diff != "" || err != nil || asked > mostAsked {
			t.Errorf("member %s: read %d indexes, error %v (-want +got):\n%s", newest, asked, err, diff)
		}
	}
}

func TestFindNeedGivesNoGuessWithoutAnIndex(t *testing.T) {
	offline := errors.New("offline")
	need, err := piapi.FindNeed([]string{"1", "2"}, []apiuse.Use{{}}, func(string) (piapi.Index, error) { return nil, offline })
	if need != nil || !errors.Is(err, offline) {
		t.Errorf("got %v and %v", need, err)
	}
}
