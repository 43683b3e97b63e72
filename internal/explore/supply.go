package explore

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/internal/scenario/match"
	"github.com/piverify/piverify/internal/sys/slicex"
)

// This file makes up a world of what the package was seen to look for.

const (
	// maxWorlds bounds how often a world is added to. Each takes a start of Pi.
	maxWorlds = 3
	// usesPerSubject is how many uses of one tool or command are played again in a new world.
	usesPerSubject = 6
	// madeUpTimeout bounds a step there, where a wait without end is no finding.
	madeUpTimeout = 8 * time.Second
	// anyPage is the host of the addresses that tools are given.
	anyPage = "piverify.invalid"
)

const page = `<!DOCTYPE html><html><head><title>A test &amp; page</title></head><body><nav><a href="/more">More</a></nav><article><h1>A test page</h1>` +
	`<p>Some <b>words</b> about the test, and a <a href="https://piverify.invalid/more">link</a>.</p><ul><li>One</li><li>Two</li></ul><pre><code>let a;</code></pre></article></body></html>`

// supply returns a pass in the world of the last, with what the package has looked for since. It reports whether there was anything.
func (e *explorer) supply(last pass) (p pass, more bool) {
	if e.world++; e.world > maxWorlds {
		return p, false
	}
	p = pass{launch: last.launch, explores: true, supplied: true, followers: []follower{followFinds, newHooks}}
	s := &p.launch
	s.Env, s.Files, s.Bin, s.Timeout = cloned(s.Env), cloned(s.Files), cloned(s.Bin), min(s.Timeout, madeUpTimeout)
	var all evidence.Effects
	for _, res := range e.seen {
		all = all.Plus(res.effects)
	}
	added := slicex.Filter(all.Wants, func(w evidence.Want) bool { return (!w.Found || w.Name == piSettings) && e.add(s, w, all) })
	// A switch may turn off what the other things have led to, so those come first.
	if len(added) == 0 && (s.HTTP != nil || len(all.Hosts) == 0) || e.world > 1 {
		added = append(added, slicex.Filter(all.WantsOf(evidence.WantsVariable), func(w evidence.Want) bool { return e.addSwitch(s, w.Name) })...)
	}
	getsHosts := s.HTTP == nil && (len(all.Hosts) > 0 || len(added) > 0 && e.CodeMatches(makesRequests))
	if getsHosts {
		s.HTTP = map[string][]scenario.Route{"*": {{Body: scenario.AnyJSON}}}
		if slices.ContainsFunc(e.seen, func(res *result) bool { return strings.Contains(res.name(), anyPage) }) {
			s.HTTP[anyPage] = []scenario.Route{{Body: page}}
		}
		maps.DeleteFunc(s.HTTP, func(host string, _ []scenario.Route) bool { return e.Given.HTTP[host] != nil })
	}
	getsModel := s.Side == nil && slices.ContainsFunc(e.seen, parsedAnswer)
	if getsModel {
		s.Side = []scenario.SideReply{{Model: []scenario.Reply{{Says: scenario.AnyJSON}}}}
	}
	p.uses = e.wanting(func(res *result) bool {
		isAdded := func(w evidence.Want) bool {
			return slices.ContainsFunc(added, func(a evidence.Want) bool { return a.Kind == w.Kind && a.Name == w.Name })
		}
		return slices.ContainsFunc(res.effects.Wants, isAdded) || getsHosts && len(res.effects.Hosts) > 0 || getsModel && parsedAnswer(res)
	})
	return p, len(p.uses) > 0
}

var makesRequests = regexp.MustCompile(`\bfetch\b|\bhttps?["':]`)

// parsedAnswer reports whether the package took a model's answer for JSON.
func parsedAnswer(res *result) bool {
	return res.effects.SideRequests > 0 && slices.ContainsFunc(res.traces.Errors(), func(e evidence.Error) bool { return e.Class == "SyntaxError" })
}

func cloned[T any](m map[string]T) map[string]T {
	clone := map[string]T{}
	maps.Copy(clone, m)
	return clone
}

// wanting returns the uses to play again for the results that wanted something. What Pi's start has wanted may bear on all.
func (e *explorer) wanting(wanted func(*result) bool) (uses []use) {
	wants := slicex.Filter(e.seen, wanted)
	if len(wants) == 0 {
		return nil
	}
	forAll := slices.ContainsFunc(wants, (*result).isStart)
	uses = e.openingUses()
	later := map[evidence.Claim][]use{}
	for _, res := range e.seen {
		isOrdinary := !res.isStart() && !res.exact && (res.isPlain() || res.subject.Name == "" && res.round == eventRound) && costOf(res.steps) < startCost
		tells, u := res.grew || res.round == firstRound, res.use
		u.round, u.next = min(u.round, choiceRound), nil
		gains := wanted(res) || forAll && tells
		switch {
		case !isOrdinary || !gains || !e.once("again", res.subject.Name, res.label, res.name()):
		case tells && e.fewer(usesPerSubject, "again", res.subject.Name):
			uses = append(uses, u)
		case wanted(res) && res.subject.Name != "":
			later[res.subject] = append(later[res.subject], u)
		}
	}
	// What is missing has kept these from differing. The shortest differ in one choice.
	for i, u := range uses {
		if rest := later[u.subject]; rest != nil {
			slices.SortStableFunc(rest, func(a, b use) int { return cmp.Compare(len(a.name()), len(b.name())) })
			uses[i].next, later[u.subject] = whileGrowing(rest, 0), nil
		}
	}
	return uses
}

// whileGrowing plays some uses in turn, until a few in a row have reached nothing new.
func whileGrowing(uses []use, misses int) func(*result) []use {
	return func(res *result) []use {
		missed := misses + 1
		if res.grew {
			missed = 0
		}
		if len(uses) == 0 || missed >= maxValues || !res.grew && res.round == firstRound {
			return nil
		}
		u := uses[0]
		u.next = whileGrowing(uses[1:], missed)
		return []use{u}
	}
}

// newHooks causes the events that the package hooks only in this world.
func newHooks(e *explorer, player Player, _ *result) []use {
	if !e.once("hooks") {
		return nil
	}
	loaded := player.Loaded()
	if len(loaded) == 0 || len(loaded[0].Names(evidence.Hooks)) <= len(e.Loaded.Names(evidence.Hooks)) {
		return nil
	}
	e.Loaded = loaded[0]
	return slices.Concat(e.firstUses(e.Loaded), e.eventUses())
}

var (
	namesAddress = regexp.MustCompile(`(URL|ENDPOINT)$`)
	// notSwitch matches the variables of the system and of Pi, those that name a place, and those that turn something off.
	notSwitch = regexp.MustCompile(`^(CI|TERM|SHELL|EDITOR|VISUAL|USER\w*|PATH\w*|\w*APPDATA|NODE_\w+|XDG_\w+|PI_CODING\w+|PI_OFFLINE)$|` +
		`(DIR|HOME|PATH|FILE|ROOT|BIN|BINARY|PYTHON|CONFIG|PROXY|HOST|PORT|MS|TIMEOUT)$|DISABLE|(^|_)(NO|OFF|SKIP)(_|$)|CHILD|DEPTH|SUBAGENT|TEST`)
	// notProgram matches what a shell does by itself, and what must be real to be of use.
	notProgram = regexp.MustCompile(`^(cd|command|exec|export|source|type|if|for|set|where|pi|node|sh|test)$|\.`)
)

// add makes up what a want is for, and reports whether it has.
func (e *explorer) add(s *scenario.Scenario, w evidence.Want, all evidence.Effects) bool {
	switch {
	case w.IsPath():
		return e.addPath(s, w, all)
	case w.Kind == evidence.WantsProgram:
		_, isGiven := e.Given.Bin[w.Name]
		if _, has := s.Bin[w.Name]; has || isGiven || notProgram.MatchString(w.Name) || len(s.Bin) >= maxSamples {
			return false
		}
		version := scenario.ProgramReply{If: &match.Matcher{Contains: []string{"--version"}}, Output: "99.0.0\n"}
		s.Bin[w.Name] = scenario.Program{Replies: []scenario.ProgramReply{version, {Output: scenario.AnyJSON + "\n"}}}
	case w.Kind != evidence.WantsVariable || s.Env[w.Name] != "":
		return false
	case w.IsCredential():
		s.Env[w.Name] = scenario.MadeUpKey
	case namesAddress.MatchString(w.Name):
		s.Env[w.Name] = "https://service.invalid"
	default:
		return false
	}
	return true
}

// addSwitch gives a variable the value that the code compares it with, or else 1.
func (e *explorer) addSwitch(s *scenario.Scenario, name string) bool {
	if s.Env[name] != "" || notSwitch.MatchString(name) {
		return false
	}
	compared := submatches(regexp.MustCompile(`\b`+regexp.QuoteMeta(name)+`\b[^\n;&|]{0,40}?[!=]==?\s*["']([\w.-]+)["']`), e.Texts)
	turnsOn := func(value string) bool {
		return isValue(value) && !slices.Contains([]string{"0", "false", "off"}, strings.ToLower(value))
	}
	s.Env[name] = cmp.Or(slicex.First(compared, turnsOn), "1")
	return true
}
