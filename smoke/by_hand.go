package smoke

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/sandbox"
)

// HandReply is what the model says to a person who has not asked for a call.
const HandReply = `OK. To have me call a tool, type: call NAME {"key": "value"}`

// ByHand lets a person use Pi in a scenario's world, in place of its steps, until Pi ends. The Home is
// closed by then, and is returned for its paths and its mask. What happened is returned with an error too.
func ByHand(ctx context.Context, install *sandbox.Install, world scenario.Scenario, options Options, user *pi.User) (evidence.Scenario, *sandbox.Home, error) {
	world.World, world.Shared = world.Whole(), nil
	world.Mode, world.Steps, world.Guards, world.Expect, world.UI, options.user = scenario.TUI, nil, nil, nil, nil, user
	if live := world.Live; live != nil {
		world.Live = &scenario.Live{Env: live.Env, Hosts: live.Hosts, URL: live.URL, Turns: math.MaxInt32}
	}
	p, err := newPlayer(ctx, install, world, options)
	if err == nil {
		if err = p.startPi(ctx, scenario.TUI, ""); err == nil {
			p.session.AwaitUser()
			_, err = p.stopPi()
		}
	}
	if errors.Is(err, pi.ErrGone) {
		err = nil // The trace says why.
	}
	p.release()
	played, err := conclude(&p.result, err)
	return played, p.home, err
}

var callLine = regexp.MustCompile(`(?s)^\s*call\s+([\w.:-]+)\s*([{\[].*)?$`)

// improvise has the model do what the person's last prompt says.
func (p *Player) improvise() model.Reply {
	var asked []string
	for _, event := range slices.Backward(p.trace.Events) {
		if event.Kind == evidence.KindCall {
			return model.Reply{Text: "Done."}
		}
		if event.Kind == evidence.KindMessage && event.Role != "custom" {
			asked = callLine.FindStringSubmatch(event.Text)
			break
		}
	}
	if asked == nil {
		return model.Reply{Text: HandReply}
	}
	arguments := json.RawMessage(cmp.Or(strings.TrimSpace(asked[2]), "{}"))
	if err := json.Unmarshal(arguments, new(map[string]any)); err != nil {
		return model.Reply{Text: fmt.Sprintf(`The arguments are not a JSON object (%v). Write them as in: call %s {"key": "value"}`, err, asked[1])}
	}
	return model.Reply{Calls: []model.Call{{ID: p.nextCallID(), Name: asked[1], Arguments: arguments}}}
}
