package smoke

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/fake/stub"
	"github.com/piverify/piverify/internal/host"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// A queue hands out the first reply whose condition holds, or else the next of
// those that have none. The last of them repeats.
type queue[T any] struct {
	replies []T
	taken   int
}

func (q *queue[T]) next(condition func(T) (line int, m *match.Matcher), meets func(int, match.Matcher) bool) (reply T, found bool) {
	var plain []T
	for _, candidate := range q.replies {
		if line, matcher := condition(candidate); matcher == nil {
			plain = append(plain, candidate)
		} else if meets(line, *matcher) {
			return candidate, true
		}
	}
	if len(plain) == 0 {
		return reply, false
	}
	q.taken++
	return plain[min(q.taken, len(plain))-1], true
}

// compute returns what a test's function makes of an item. It lets go of the lock meanwhile, since the function may wait for anything.
func compute[T any](p *Player, from scenario.Computed[T], received match.Item) (reply T, ok bool) {
	p.mu.Unlock()
	reply, err := from([]byte(p.unlink(received.Value.Raw)))
	p.mu.Lock()
	if err != nil {
		p.fault(p.step.Line, "a function of the test gave no reply", "correct what it returns.", err.Error())
		p.halted = true
	}
	return reply, err == nil
}

func (p *Player) stubPrograms(context.Context) error {
	var absent, names, readers []string
	queues := map[string]*queue[scenario.ProgramReply]{}
	for name, program := range p.scenario.Bin {
		if p.asksForInput(name, program) {
			readers = append(readers, name)
		}
		if program.Absent {
			absent = append(absent, name)
		} else {
			names, queues[name] = append(names, name), &queue[scenario.ProgramReply]{replies: program.Replies}
		}
	}
	if len(absent) > 0 {
		path, err := stub.Hide(filepath.Join(p.home.Private, "path"), p.home.Getenv("PATH"), absent)
		if err != nil {
			return err
		}
		p.home.Setenv("PATH", path)
	}
	if len(names) == 0 {
		return nil
	}
	server, err := stub.Programs(p.home.Bin, cmp.Or(p.home.Runtime.Node, "node"), names, readers, func(call stub.Call) (reply stub.Reply) {
		if replies := queues[call.Name]; replies != nil {
			p.locked(func() { reply = p.damage.reply(p.programReply(call, replies)) })
		}
		return reply
	})
	if err != nil {
		return err
	}
	if err := p.adopt(server.URL, func() { server.Close() }); err != nil {
		return err
	}
	if queues["pi"] != nil && host.OfPi(p.home.Runtime.Node).Executable {
		p.piSetup.Executable = filepath.Join(p.home.Bin, "pi")
	} else if queues["pi"] != nil {
		p.piSetup.Script = stub.Script(p.home.Bin, "pi")
	}
	return nil
}

// asksForInput reports whether anything may look at a stub's standard input. Reading that takes time if the caller leaves it open.
func (p *Player) asksForInput(name string, program scenario.Program) bool {
	const field = "stdin"
	return p.options.ForTest || slices.ContainsFunc(program.Replies, func(r scenario.ProgramReply) bool { return r.If != nil && r.If.Names(field) }) ||
		slices.ContainsFunc(p.allChecks(), func(c scenario.Check) bool {
			return c.Subject == scenario.Bin && c.Name == name && c.Matcher.Names(field)
		})
}

func (p *Player) programReply(call stub.Call, replies *queue[scenario.ProgramReply]) stub.Reply {
	called := match.RecordItem(map[string]any{"args": call.Args, "cwd": call.Cwd, "stdin": call.Stdin}, strings.Join(call.Args, " "))
	p.add(scenario.Bin, call.Name, called)
	p.traced("bin", call)
	p.trace.Effects.AnsweredPrograms = slicex.AppendNew(p.trace.Effects.AnsweredPrograms, call.Name)
	if call.Name == "pi" && slices.ContainsFunc(call.Args, host.OfPi(p.home.Runtime.Node).IsVirtual) {
		p.fault(p.scenario.Line, "the package passed process.argv[1] to a child Pi, and a compiled Pi takes that for a prompt",
			"start process.execPath alone unless process.argv[1] is a file on disk.", strings.Join(call.Args, " "))
	}
	chosen, _ := replies.next(func(r scenario.ProgramReply) (int, *match.Matcher) { return r.Line, r.If }, p.meets(called, nil))
	if chosen.From != nil {
		chosen, _ = compute(p, chosen.From, called)
	}
	reply := stub.Reply{
		Stdout: p.vars.text(chosen.Output), Stderr: p.vars.text(chosen.Stderr),
		Exit: chosen.Exit, Delay: chosen.Delay, Files: map[string]string{},
	}
	for name, content := range p.vars.textMap(chosen.Files) {
		if strings.HasPrefix(name, "~/") {
			name = p.path(name)
		}
		reply.Files[name] = content
	}
	switch {
	case chosen.JSONL != nil:
		reply.Stdout = stub.JSONL(slicex.Map(chosen.JSONL, p.vars.value))
	case call.Name == "pi" && (reply.Stdout != "" || reply.Exit == 0):
		reply.Stdout = call.AsPi(cmp.Or(reply.Stdout, call.Task()))
	}
	return reply
}
