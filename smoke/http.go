package smoke

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/stub"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/sys/jsonx"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// serveHTTP starts a server for each stand-in that is named by a variable, and one for all the hosts.
func (p *Player) serveHTTP(context.Context) error {
	p.routes = map[string]*queue[scenario.Route]{}
	for name, routes := range p.scenario.HTTP {
		p.routes[name] = &queue[scenario.Route]{replies: routes}
		if scenario.IsHost(name) {
			continue
		}
		server, err := stub.Serve(func(w http.ResponseWriter, r *http.Request, body []byte) { p.answerHTTP(name, w, r, body) })
		if err != nil {
			return err
		}
		if err := p.adopt(server.URL, func() { server.Close() }); err != nil {
			return err
		}
		p.vars.setText(name, server.URL)
		p.home.Setenv(name, server.URL)
	}
	if hosts := p.scenario.Hosts(); len(hosts) > 0 {
		return p.serveHosts(hosts)
	}
	return nil
}

func (p *Player) serveHosts(hosts []string) error {
	server, err := stub.Hosts(hosts, func(w http.ResponseWriter, r *http.Request, body []byte) {
		if name := scenario.StandInFor(hosts, hostOf(r)); name != "" {
			p.answerHTTP(name, w, r, body)
		} else {
			http.Error(w, "no stand-in has the host "+r.Host, http.StatusMisdirectedRequest)
		}
	})
	if err != nil {
		return err
	}
	if err := p.adopt(server.URL, func() { server.Close() }); err != nil {
		return err
	}
	address := strings.TrimPrefix(server.URL, "http://")
	p.home.Redirect(func(host string) string {
		if scenario.StandInFor(hosts, host) == "" {
			return ""
		}
		return address
	})
	// The probe's hosts.ts reads this, for the clients that go past the proxy.
	p.home.Setenv("PIVERIFY_STAND_INS", jsonx.String(map[string]any{"hosts": hosts, "url": server.URL}))
	variables, err := stub.Trust(p.home.Private, p.home.Getenv)
	for name, value := range variables {
		p.home.Setenv(name, value)
	}
	return err
}

func hostOf(r *http.Request) string { return (&url.URL{Host: r.Host}).Hostname() }

func (p *Player) answerHTTP(name string, w http.ResponseWriter, r *http.Request, body []byte) {
	var route scenario.Route
	p.locked(func() { route = p.route(name, r, requestItem(r, body)) })
	if err := stub.Send(w, r, route); err != nil {
		p.locked(func() { p.unusable = fmt.Errorf("cannot read a reply of the stand-in %s: %w", name, err) })
		http.Error(w, "the reply's file cannot be read", http.StatusInternalServerError)
	}
}

func (p *Player) route(name string, r *http.Request, request match.Item) scenario.Route {
	p.add(scenario.HTTP, name, request)
	p.traced("http", map[string]any{"stub": name, "request": request.Value.Value()})
	p.seeRequest(r.Method+" "+hostOf(r)+r.URL.Path, r.URL.RawQuery+"\n"+request.Value.Get("body").Str)
	effects := &p.trace.Effects
	if effects.AnsweredHosts = slicex.AppendNew(effects.AnsweredHosts, hostOf(r)); strings.Contains(request.Value.Raw, scenario.MadeUpKey) {
		effects.KeySentTo = slicex.AppendNew(effects.KeySentTo, hostOf(r))
	}
	route, found := p.routes[name].next(func(r scenario.Route) (int, *match.Matcher) { return r.Line, r.If }, p.meets(request, httpValues))
	if !found {
		if unmatched := &p.trace.Effects.Unmatched; len(*unmatched) < maxErrors {
			*unmatched = slicex.AppendNew(*unmatched, evidence.HTTPRequest{Host: name, Method: r.Method, Path: r.URL.Path})
		}
		return scenario.Route{Status: http.StatusNotFound, Body: "no reply of the stub matches " + request.Texts[0]}
	}
	if route.From != nil {
		if route, found = compute(p, route.From, request); !found {
			return scenario.Route{Fail: scenario.Refuses}
		}
	}
	route.Body, route.Headers = p.vars.text(route.Body), p.vars.textMap(route.Headers)
	route.Events = slicex.Map(route.Events, func(e scenario.ServerEvent) scenario.ServerEvent { e.Data = p.vars.text(e.Data); return e })
	return p.damage.route(route)
}

func requestItem(r *http.Request, body []byte) match.Item {
	headers, query := map[string]string{}, map[string]string{}
	for name, values := range r.Header {
		headers[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	for name, values := range r.URL.Query() {
		query[name] = strings.Join(values, ",")
	}
	fields := map[string]any{"method": r.Method, "host": hostOf(r), "path": r.URL.Path, "query": query, "headers": headers, "body": string(body)}
	return match.RecordItem(withJSON(fields, body), r.Method+" "+r.URL.RequestURI(), string(body))
}
