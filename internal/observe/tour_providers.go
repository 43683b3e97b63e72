package observe

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/sys/proc"
)

// partMarks has a text by which each part of a turn is known in any wire format. The last is from the description of Pi's read tool.
var partMarks = []struct{ part, text string }{
	{evidence.PromptPart, evidence.ProviderPrompt}, {evidence.SystemPart, evidence.ProviderRule}, {evidence.ToolsPart, "Read the contents of a file"},
}

// visitProviders plays a turn through each provider and virtual model, in a Pi of its own. The first is visited at any cost.
func (t *tour) visitProviders(ctx context.Context) error {
	claims := slices.DeleteFunc(slices.Concat(t.Loaded.Of(evidence.Providers), t.Loaded.Of(evidence.VirtualModels)), t.skips)
	for n, claim := range claims {
		if n > 0 && t.spent >= t.Budget {
			t.unvisited = append(t.unvisited, stop{subject: claim})
			continue
		}
		how := launch{print: true, args: []string{"--append-system-prompt", evidence.ProviderRule}, model: claim.Name}
		t.reasons[claim] = "Pi ended before it could be selected"
		walked, err := t.walk(ctx, how, func(p *stopRunner) error { return t.playProvider(p, claim) })
		if t.spent += walked.elapsed; err != nil {
			return err
		}
		if walked.declined != nil {
			t.reasons[claim] = walked.declined.Reason
		}
		how.model = cmp.Or(walked.selected.Model, how.model)
		if err := t.keep(ctx, how, walked); err != nil {
			return err
		}
	}
	return nil
}

func (t *tour) playProvider(p *stopRunner, claim evidence.Claim) error {
	v, err := p.play(stop{steps: []evidence.Step{{When: evidence.ProviderPrompt}}})
	if err != nil {
		t.reasons[claim] = v.obstacle
		return err
	}
	given, err := p.LastContext()
	if err != nil {
		return err
	}
	turn := evidence.ProviderTurn{Claim: claim, Model: p.selected.Model}
	if claim.Kind == evidence.Providers {
		turn.Lost = lostParts(given, p.sent(), p.server.Unanswered())
		if p.selected.UnknownToOthers {
			turn.UnknownAPI = p.selected.API
		}
	}
	t.reasons[claim] = ""
	p.locked(func(*visit) {
		if v.failure != "" {
			e := pi.Place(p.home, evidence.Stream, pi.Thrown{Message: v.failure})
			turn.Failure, t.reasons[claim] = &e, "its turn failed: "+proc.Excerpt(e.Message, 1)
		}
	})
	t.ProviderTurns = append(t.ProviderTurns, turn)
	return nil
}

// lostParts returns the parts of a turn that a provider was given and did not send. A request in an
// unknown API counts only if it has the prompt in plain text, since it may be a login or be encoded.
func lostParts(given string, answered, unanswered []model.Request) (lost []string) {
	all := slices.Concat(answered, unanswered)
	carries := func(text string) func(model.Request) bool {
		return func(r model.Request) bool { return bytes.Contains(r.Raw, []byte(text)) }
	}
	readable := slices.ContainsFunc(answered, func(r model.Request) bool { return r.Main }) ||
		slices.ContainsFunc(unanswered, func(r model.Request) bool { return json.Valid(r.Raw) && carries(evidence.ProviderPrompt)(r) })
	for _, mark := range partMarks {
		if readable && strings.Contains(given, mark.text) && !slices.ContainsFunc(all, carries(mark.text)) {
			lost = append(lost, mark.part)
		}
	}
	return lost
}
