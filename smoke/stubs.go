package smoke

import (
	"cmp"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/fake/stub"
)

// A queue hands out the first reply whose condition holds, or else the next of
// those that have none. The last of them repeats.
type queue[T any] struct {
	replies []T
	taken   int
}

func (q *queue[T]) next(condition func(T) (line int, m *Matcher), meets func(int, Matcher) bool) (reply T, found bool) {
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

func (s *scenarioEnv) serveHTTP() error {
	for name, routes := range s.scenario.HTTP {
		routes := &queue[Route]{replies: routes}
		server, err := stub.Serve(func(w http.ResponseWriter, r *http.Request, body []byte) {
			var route Route
			s.locked(func() { route = s.route(name, routes, requestItem(r, body)) })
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
		s.closers = append(s.closers, func() { server.Close() })
		_ = s.home.Allow(server.URL) // it is on loopback
		s.vars.setText(name, server.URL)
		s.home.Setenv(name, server.URL)
	}
	return nil
}

func (s *scenarioEnv) route(name string, routes *queue[Route], request item) Route {
	s.add(HTTP, name, request)
	s.traced("http", map[string]any{"stub": name, "request": request.value.Value()})
	route, found := routes.next(func(r Route) (int, *Matcher) { return r.Line, r.If }, s.meets(request, httpValues))
	if !found {
		return Route{Status: http.StatusNotFound, Body: "no reply of the stub matches " + request.texts[0]}
	}
	route.Body, route.Headers = s.vars.text(route.Body), s.vars.textMap(route.Headers)
	return route
}

func requestItem(r *http.Request, body []byte) item {
	headers, query := map[string]string{}, map[string]string{}
	for name, values := range r.Header {
		headers[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	for name, values := range r.URL.Query() {
		query[name] = strings.Join(values, ",")
	}
	fields := map[string]any{"method": r.Method, "path": r.URL.Path, "query": query, "headers": headers, "body": string(body)}
	return recordItem(withJSON(fields, body), r.Method+" "+r.URL.RequestURI(), string(body))
}

func (s *scenarioEnv) stubPrograms() error {
	var absent, names []string
	queues := map[string]*queue[ProgramReply]{}
	for name, program := range s.scenario.Bin {
		if program.Absent {
			absent = append(absent, name)
		} else {
			names, queues[name] = append(names, name), &queue[ProgramReply]{replies: program.Replies}
		}
	}
	if len(absent) > 0 {
		path, err := stub.Hide(filepath.Join(s.home.Private, "path"), s.home.Getenv("PATH"), absent)
		if err != nil {
			return err
		}
		s.home.Setenv("PATH", path)
	}
	if len(names) == 0 {
		return nil
	}
	server, err := stub.Programs(s.home.Bin, cmp.Or(s.home.Runtime.Node, "node"), names, func(call stub.Call) (reply stub.Reply) {
		if replies := queues[call.Name]; replies != nil {
			s.locked(func() { reply = s.programReply(call, replies) })
		}
		return reply
	})
	if err != nil {
		return err
	}
	s.closers = append(s.closers, func() { server.Close() })
	_ = s.home.Allow(server.URL) // it is on loopback
	if queues["pi"] != nil && s.home.Runtime.Node == "" {
		s.piSetup.Executable = filepath.Join(s.home.Bin, "pi")
	} else if queues["pi"] != nil {
		s.piSetup.Script = stub.Script(s.home.Bin, "pi")
	}
	return nil
}

func (s *scenarioEnv) programReply(call stub.Call, replies *queue[ProgramReply]) stub.Reply {
	called := recordItem(map[string]any{"args": call.Args, "cwd": call.Cwd}, strings.Join(call.Args, " "))
	s.add(Bin, call.Name, called)
	s.traced("bin", call)
	if call.Name == "pi" && slices.ContainsFunc(call.Args, func(arg string) bool { return strings.HasPrefix(arg, "/$bunfs/") }) {
		s.fault(s.scenario.Line, "the package passed process.argv[1] to a child Pi, and a compiled Pi takes that for a prompt",
			"start process.execPath alone unless process.argv[1] is a file on disk.", strings.Join(call.Args, " "))
	}
	chosen, _ := replies.next(func(r ProgramReply) (int, *Matcher) { return r.Line, r.If }, s.meets(called, nil))
	reply := stub.Reply{
		Stdout: s.vars.text(chosen.Output), Stderr: s.vars.text(chosen.Stderr),
		Exit: chosen.Exit, Delay: chosen.Delay, Files: map[string]string{},
	}
	for name, content := range s.vars.textMap(chosen.Files) {
		if strings.HasPrefix(name, "~/") {
			name = s.path(name)
		}
		reply.Files[name] = content
	}
	switch {
	case chosen.JSONL != nil:
		reply.Stdout = stub.JSONL(mapped(chosen.JSONL, s.vars.value))
	case call.Name == "pi" && (reply.Stdout != "" || reply.Exit == 0):
		reply.Stdout = call.AsPi(cmp.Or(reply.Stdout, call.Task()))
	}
	return reply
}
