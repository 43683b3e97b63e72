package observe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/host/pi"
)

const (
	// patience is how long Pi may sit idle in one step. Many wait for a login or a user, and that is no fault.
	patience = time.Second
	// maxStep bounds a step in which Pi does not even answer the probe.
	maxStep = 20 * time.Second
	// The first maxAgreed dialogs of a stop are agreed to, and later ones cancelled, which leaves a menu that comes back.
	maxAgreed = 3
	// maxExplored is how deep in a stop's dialogs other answers are tried. At maxDialogs it is given up.
	maxExplored, maxDialogs = 5, 30
)

// A visit is what came of a stop.
type visit struct {
	stop
	// played are the steps as they were really taken, and given the answers to the dialogs.
	played  []evidence.Step
	dialogs []pi.Dialog
	given   []evidence.Answer
	errors  []stepError
	// obstacle says why the subject did not run to a good end.
	obstacle string
	// failure is that of the model's last answer.
	failure string
	// ran is for a tool, and activated says that it had not been offered to the model.
	ran, activated         bool
	opened, drew, leftWork bool
	timeline               *pi.Timeline
}

// A stepError is an error, and how many steps of its visit had begun by then.
type stepError struct {
	evidence.Error
	after int
}

// A stopRunner plays stops in one Pi. The first of its visits is the start-up.
type stopRunner struct {
	*process
	// mu guards the last visit, which Pi's events and dialogs add to.
	mu     sync.Mutex
	visits []*visit
	// aborted is the id of the call to abort.
	aborted  string
	calls    int
	selected pi.Selection
	began    time.Time
	// queued is how long Pi had waited for a core when it was last asked.
	queued time.Duration
	// timelines says that each visit gets one.
	timelines bool
}

// elapsed leaves out the time that Pi waited for a core, so that a busy machine spends the budget about as an idle one does.
func (p *stopRunner) elapsed() time.Duration {
	if p.Session != nil {
		p.queued = max(p.queued, p.Queued())
	}
	return time.Since(p.began) - p.queued
}

// play plays a stop, and then leaves Pi with nothing open or running, or else returns an error.
func (p *stopRunner) play(s stop) (*visit, error) {
	v := p.newVisit(s)
	p.locked(func(*visit) { p.visits = append(p.visits, v) })
	err := p.playSteps(v)
	p.keepPicture(v)
	if err != nil {
		p.locked(func(v *visit) { v.obstacle = cmp.Or(v.obstacle, "Pi ended, or it did not return") })
	} else if s.subject.Kind == evidence.Tools && !v.ran {
		p.locked(func(v *visit) { v.obstacle = cmp.Or(v.obstacle, "the package kept the prompt from the model") })
	}
	return v, err
}

func (p *stopRunner) playSteps(v *visit) error {
	for _, step := range v.steps {
		if err := p.take(v, step); err != nil {
			return err
		}
		if err := p.recover(v); err != nil {
			return err
		}
	}
	isResize := func(step evidence.Step) bool { return step.Do == evidence.Narrow || step.Do == evidence.Widen }
	resizes := slices.DeleteFunc(slices.Clone(v.played), func(step evidence.Step) bool { return !isResize(step) })
	if len(resizes) > 0 && resizes[len(resizes)-1].Do == evidence.Narrow && !v.exact {
		return p.take(v, evidence.Step{Do: evidence.Widen})
	}
	return nil
}

// recover works a component that a step has opened, and ends work that it has left in hand.
func (p *stopRunner) recover(v *visit) error {
	keys := slices.Concat(v.keys, closingKeys)
	if v.keys == nil {
		keys = slices.Concat(firstKeys, closingKeys)
	}
	remedies := []func() error{func() error { return p.Do(evidence.FinishWork) }, p.Abort}
	for pictured := false; ; {
		look, err := p.Look()
		v.opened, v.drew, v.leftWork = v.opened || look.Open, v.drew || look.Drew, v.leftWork || look.LeftWork
		switch {
		case err != nil || !look.Open && !look.Busy || look.Open && v.exact:
			return err
		case look.Open && len(keys) > 0:
			if !pictured {
				p.keepPicture(v)
				pictured = true
			}
			err, keys = p.take(v, keys[0]), keys[1:]
		case len(remedies) > 0:
			err, remedies = remedies[0](), remedies[1:]
		default:
			return errStuck
		}
		if err != nil && !declined(err) {
			return err
		}
	}
}

// take takes one step. That Pi declines it is no reason to stop.
func (p *stopRunner) take(v *visit, step evidence.Step) (err error) {
	step.Answers = nil
	var script []model.Reply
	p.locked(func(v *visit) {
		v.played = append(v.played, step)
		v.timeline.Add(momentOf(step))
		for _, reply := range step.Model {
			script = append(script, p.modelReply(reply))
		}
	})
	p.plan(script)
	defer p.plan(nil)
	switch {
	case step.Do != "":
		err = p.Do(step.Do)
	case step.Keys != nil:
		if len(v.played) == 1 {
			_, _ = p.Prepare("") // The keys meet any error again.
		}
		err = p.Keys(strings.Join(pi.Keystrokes(step.Keys[0]), ""))
	default:
		err = p.submit(v, step)
	}
	if declined(err) {
		return nil
	}
	return err
}

func (p *stopRunner) submit(v *visit, step evidence.Step) error {
	tool := ""
	if v.subject.Kind == evidence.Tools {
		tool = v.subject.Name
	}
	activated, err := p.Prepare(tool)
	if v.activated = v.activated || activated; err != nil {
		return err
	}
	if step.Bash != "" {
		return p.Submit("!" + step.Bash)
	}
	return p.Submit(step.When)
}

func (p *stopRunner) modelReply(reply evidence.Reply) model.Reply {
	if reply.Tool == "" {
		return model.Reply{Text: reply.Says, Status: reply.Status}
	}
	p.calls++
	call := model.Call{ID: fmt.Sprint("call_", p.calls), Name: reply.Tool, Arguments: []byte(reply.With)}
	if reply.Abort {
		p.aborted = call.ID
	}
	return model.Reply{Calls: []model.Call{call}}
}

func (p *stopRunner) locked(change func(last *visit)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(p.visits[len(p.visits)-1])
}

func (p *stopRunner) decide(call pi.Call) (directive pi.Directive) {
	p.locked(func(*visit) { directive.Abort = call.ID == p.aborted })
	return directive
}

func (p *stopRunner) answer(dialog pi.Dialog) (answer pi.Answer) {
	p.locked(func(v *visit) {
		n := len(v.given)
		given := evidence.Answer{Method: dialog.Method}
		switch {
		case n < len(v.answers) && v.answers[n].Method == dialog.Method && v.answers[n].Index < max(1, len(dialog.Options)):
			given = v.answers[n]
		// A dialog that comes back is a menu, or has refused the answer.
		case n >= len(v.answers)+maxAgreed || v.exact || dialog.Method == "select" && len(dialog.Options) == 0 ||
			slices.ContainsFunc(v.dialogs, func(earlier pi.Dialog) bool { return earlier.Title == dialog.Title }):
			given.Cancel = true
		case dialog.Method == "input":
			given.Text = "test"
		case dialog.Method == "editor":
			given.Text = cmp.Or(dialog.Message, "test")
		}
		v.dialogs, v.given = append(v.dialogs, dialog), append(v.given, given)
		if last := len(v.played) - 1; last >= 0 {
			v.played[last].Answers = append(v.played[last].Answers, given)
		}
		answer = pi.Answer{Cancel: given.Cancel, Index: given.Index, Text: given.Text, Show: n >= maxDialogs}
	})
	return answer
}
