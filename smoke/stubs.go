package smoke

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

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

func (p *Player) serveHTTP(context.Context) error {
	for name, routes := range p.scenario.HTTP {
		routes := &queue[scenario.Route]{replies: routes}
		server, err := stub.Serve(func(w http.ResponseWriter, r *http.Request, body []byte) {
			var route scenario.Route
			p.locked(func() { route = p.route(name, routes, requestItem(r, body)) })
			if gjson.Valid(route.Body) && gjson.Parse(route.Body).Type == gjson.JSON {
				w.Header().Set("Content-Type", "application/json")
			}
			for header, value := range route.Headers {
				w.Header().Set(header, value)
			}
			w.WriteHeader(cmp.Or(route.Status, http.StatusOK))
			_, _ = io.WriteString(w, route.Body)
		})
		if err != nil {
			return err
		}
		if err := p.adopt(server.URL, func() { server.Close() }); err != nil {
			return err
		}
		p.vars.setText(name, server.URL)
		p.home.Setenv(name, server.URL)
	}
	return nil
}

func (p *Player) route(name string, routes *queue[scenario.Route], request match.Item) scenario.Route {
	p.add(scenario.HTTP, name, request)
	p.traced("http", map[string]any{"stub": name, "request": request.Value.Value()})
	route, found := routes.next(func(r scenario.Route) (int, *match.Matcher) { return r.Line, r.If }, p.meets(request, httpValues))
	if !found {
		return scenario.Route{Status: http.StatusNotFound, Body: "no reply of the stub matches " + request.Texts[0]}
	}
	route.Body, route.Headers = p.vars.text(route.Body), p.vars.textMap(route.Headers)
	return route
}

func requestItem(r *http.Request, body []byte) match.Item {
	headers, query := map[string]string{}, map[string]string{}
	for name, values := range r.Header {
		headers[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	for name, values := range r.URL.Query() {
		query[name] = strings.Join(values, ",")
	}
	fields := map[string]any{"method": r.Method, "path": r.URL.Path, "query": query, "headers": headers, "body": string(body)}
	return match.RecordItem(withJSON(fields, body), r.Method+" "+r.URL.RequestURI(), string(body))
}

func (p *Player) stubPrograms(context.Context) error {
	var absent, names []string
	queues := map[string]*queue[scenario.ProgramReply]{}
	for name, program := range p.scenario.Bin {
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
	server, err := stub.Programs(p.home.Bin, cmp.Or(p.home.Runtime.Node, "node"), names, func(call stub.Call) (reply stub.Reply) {
		if replies := queues[call.Name]; replies != nil {
			p.locked(func() { reply = p.programReply(call, replies) })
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

func (p *Player) programReply(call stub.Call, replies *queue[scenario.ProgramReply]) stub.Reply {
	called := match.RecordItem(map[string]any{"args": call.Args, "cwd": call.Cwd}, strings.Join(call.Args, " "))
	p.add(scenario.Bin, call.Name, called)
	p.traced("bin", call)
	if call.Name == "pi" && slices.ContainsFunc(call.Args, host.OfPi(p.home.Runtime.Node).IsVirtual) {
		p.fault(p.scenario.Line, "the package passed process.argv[1] to a child Pi, and a compiled Pi takes that for a prompt",
			"start process.execPath alone unless process.argv[1] is a file on disk.", strings.Join(call.Args, " "))
	}
	chosen, _ := replies.next(func(r scenario.ProgramReply) (int, *match.Matcher) { return r.Line, r.If }, p.meets(called, nil))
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
