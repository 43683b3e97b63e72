package inspect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/report"
)

// narrow is a split pane or a phone. Some Pi versions die of a line that is wider than the screen.
var narrow = proc.Size{Columns: 40, Rows: 24}

const expandKey = "\x0f" // ctrl+o

// draw plays one turn in a narrow terminal. The model repeats the tools' calls
// and each gets the result that it had, so Pi runs their renderers and no tool runs twice.
func (e *exercise) draw(ctx context.Context) error {
	options := pi.Options{Mode: pi.TUI, Size: narrow, OnDialog: cancel, OnCall: e.replay}
	o, err := e.runPi(ctx, options, func(p *process) error {
		if err := p.WatchRenderers(); err != nil {
			return err
		}
		var calls []model.Call
		for _, call := range e.answered {
			if err := p.Activate(call.Name); err != nil {
				return err
			}
			calls = append(calls, model.Call{ID: call.ID, Name: call.Name, Arguments: call.Arguments})
		}
		if err := p.turn(calls...); err != nil {
			return err
		}
		if err := p.Keys(expandKey); err != nil {
			return err
		}
		return e.weighRenderers(p)
	})
	if errors.Is(err, proc.ErrNoTerminal) {
		e.note("This system has no pseudo-terminal, so nothing was drawn and no renderer was called.")
		return nil
	}
	e.result.Terminal = err == nil
	// Hooks that throw on these calls have been weighed over RPC.
	o.Findings = slices.DeleteFunc(o.Findings, func(f report.Finding) bool {
		return f.Rule == report.NetworkAccess || f.Rule == report.HandlerError && f.Name == "tool_call"
	})
	e.observe(o)
	return err
}

func (e *exercise) answer(id string) (pi.Call, bool) {
	i := slices.IndexFunc(e.answered, func(call pi.Call) bool { return call.ID == id })
	if i < 0 {
		return pi.Call{}, false
	}
	return e.answered[i], true
}

func (e *exercise) replay(call pi.Call) pi.Directive {
	answer, _ := e.answer(call.ID)
	mock, err := json.Marshal(map[string]any{
		"content": []any{map[string]string{"type": "text", "text": answer.Text}}, "details": answer.Details, "isError": answer.IsError,
	})
	return pi.Directive{Mock: mock, Withhold: err != nil}
}

// weighRenderers reports the renderers that threw. Pi hides that, and draws plain text instead.
func (e *exercise) weighRenderers(p *process) error {
	failures, err := p.RendererFailures()
	for _, failure := range failures {
		answer, ok := e.answer(failure.CallID)
		if !ok {
			continue
		}
		message := fmt.Sprintf("%s of the tool %s threw, so Pi draws plain text in its place: %s", failure.Error.Event, answer.Name, firstLine(failure.Error.Message))
		finding := pi.Place(p.home, bugFinding(answer.Name, message), failure.Error)
		if answer.IsError && failure.Error.Event == "renderResult" {
			finding.Fix = "allow for the result of a call that failed, which has no details."
			finding = doubtful(finding)
		}
		e.symptoms = append(e.symptoms, finding)
	}
	return err
}
