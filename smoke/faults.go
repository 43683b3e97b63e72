package smoke

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/piverify/piverify/internal/fake/stub"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/scenario/grammar"
)

// damage is what is wrong with the world, until `fault: none`.
type damage struct {
	fault scenario.Fault
	// cutFile is the last file that was cut short, and whole has the content of each.
	cutFile string
	whole   map[string][]byte
}

func faulting(fault scenario.Fault, description string) action {
	term := grammar.Term{Key: string(scenario.Break), Form: grammar.Word, Word: string(fault), Description: description}
	return action{Term: term, play: (*Player).setFault, print: (*Player).setFault, worksWithoutPi: true}
}

func (p *Player) setFault(context.Context) (err error) {
	if fault := scenario.Fault(p.step.Input); fault != scenario.NoFault {
		p.locked(func() { p.damage.fault = fault })
		return nil
	}
	for path, content := range p.damage.whole {
		err = errors.Join(err, p.within(path, func(root *os.Root, name string) error { return root.WriteFile(name, content, 0o644) }))
	}
	if p.locked(func() { p.damage = damage{} }); err != nil {
		return &pi.RefusedError{Reason: "A file cannot be made whole again: " + err.Error()}
	}
	return nil
}

func (p *Player) cutFile(context.Context) error {
	path := p.path(p.step.Input)
	var content []byte
	err := p.within(path, func(root *os.Root, name string) error {
		if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() {
			return errors.New("there is no such file")
		}
		var err error
		if content, err = root.ReadFile(name); err != nil {
			return err
		}
		return root.WriteFile(name, content[:len(content)/2], 0o644)
	})
	if err != nil {
		return &pi.RefusedError{Reason: fmt.Sprintf("%s cannot be cut: %v.", p.step.Input, err)}
	}
	p.locked(func() {
		if p.damage.cutFile = p.step.Input; p.damage.whole == nil {
			p.damage.whole = map[string][]byte{}
		}
		if p.damage.whole[path] == nil {
			p.damage.whole[path] = content
		}
	})
	return nil
}

// route returns what a server does in the place of a reply.
func (d damage) route(healthy scenario.Route) scenario.Route {
	page := func(body string) string { return "<!DOCTYPE html>\n<html><body>\n" + body + "</body></html>\n" }
	switch d.fault {
	case scenario.Refused, scenario.Hung, scenario.Broken:
		healthy.Fail = scenario.Failure(d.fault)
	case scenario.Unauthorized:
		return scenario.Route{Status: http.StatusUnauthorized, Body: `{"error":{"message":"The key is not valid."}}`}
	case scenario.RateLimited:
		return scenario.Route{Status: http.StatusTooManyRequests, Headers: map[string]string{"Retry-After": "1"}, Body: `{"error":{"message":"Too many requests."}}`}
	case scenario.ErrorPage:
		return scenario.Route{Status: http.StatusBadGateway, Body: page("<h1>502 Bad Gateway</h1>\n")}
	case scenario.HugePage:
		return scenario.Route{Body: page(strings.Repeat("<p>"+strings.Repeat("Some more words. ", 60)+"</p>\n", 2000))}
	}
	return healthy
}

// reply returns what a program does in the place of a reply.
func (d damage) reply(healthy stub.Reply) stub.Reply {
	switch d.fault {
	case scenario.ProgramFails:
		return stub.Reply{Stderr: "error: it failed\n", Exit: 1}
	case scenario.ProgramIsQuiet:
		return stub.Reply{}
	}
	return healthy
}

// takeMarker reports whether something has made the marker, and removes it.
func (p *Player) takeMarker() bool {
	return p.within(p.path(scenario.Marker), func(root *os.Root, name string) error { return root.Remove(name) }) == nil
}
