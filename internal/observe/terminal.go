package observe

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/sys/proc"
)

// narrow is a split pane or a phone. Some Pi versions die of a line that is wider than the screen.
var narrow = proc.Size{Columns: 40, Rows: 24}

const expandKey = "\x0f" // ctrl+o

// draw plays one turn in a narrow terminal. The model repeats the tools' calls
// and each gets the result that it had, so Pi runs their renderers and no tool runs twice.
func (e *exercise) draw(ctx context.Context) error {
	options := pi.Options{Mode: pi.TUI, Size: narrow, OnDialog: cancel, OnCall: e.replay}
	_, err := e.runPi(ctx, evidence.ForTerminal, options, func(p *process) error {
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
		return e.keepRendererErrors(p)
	})
	if errors.Is(err, proc.ErrNoTerminal) {
		e.note("This system has no pseudo-terminal, so nothing was drawn and no renderer was called.")
		return nil
	}
	e.Reached.Terminal = err == nil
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

// keepRendererErrors asks for the renderers that threw. Pi hides that, and draws plain text instead.
func (e *exercise) keepRendererErrors(p *process) error {
	failures, err := p.RendererFailures()
	for _, failure := range failures {
		if answer, ok := e.answer(failure.CallID); ok {
			thrown := pi.Place(p.home, evidence.Origin(failure.Error.Event), failure.Error)
			thrown.Name, thrown.CallFailed = answer.Name, answer.IsError
			p.errors = append(p.errors, thrown)
		}
	}
	return err
}
