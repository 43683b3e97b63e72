package smoke

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/scenario"
	"github.com/piverify/piverify/report"
)

const defaultTurns = 10

func liveTurns(l *scenario.Live) int { return cmp.Or(l.Turns, defaultTurns) }

// overspent reports whether a usage is beyond the budget. A scenario that is not live has none.
func overspent(l *scenario.Live, usage report.Usage) bool {
	return l != nil && (l.Tokens > 0 && usage.InputTokens+usage.OutputTokens > l.Tokens || l.Cost > 0 && usage.Cost > l.Cost)
}

// judgeBudget is called as each reply arrives, since what one will use is not known before.
func (p *Player) judgeBudget() {
	live, usage := p.scenario.Live, p.options.spent.Plus(p.result.Usage)
	tokens := usage.InputTokens + usage.OutputTokens
	if live != nil && live.Cost > 0 && tokens > 0 && usage.Cost == 0 {
		p.ineffective(p.scenario.Line, "live.cost sets no bound, because Pi knows no price for the model", "set live.tokens.")
	}
	if overspent(live, usage) && !p.halted {
		p.fault(p.step.Line, "the model went over its budget", "raise live.tokens or live.cost, or ask for less.", fmt.Sprintf("It used %d tokens and $%.4f.", tokens, usage.Cost))
		p.halted = true
	}
}

func liveHosts(l *scenario.Live) []string {
	if endpoint, err := url.Parse(l.URL); err == nil && endpoint.Host != "" {
		return append(slices.Clone(l.Hosts), endpoint.Host)
	}
	return l.Hosts
}

// configureLive tells Pi of the live endpoint, if Pi does not know it.
func (p *Player) configureLive() error {
	live := p.scenario.Live
	if live == nil {
		return nil
	}
	if len(live.Env) > 0 && !slices.ContainsFunc(live.Env, func(name string) bool { return os.Getenv(name) != "" }) {
		return liveError("none of the variables of live.env is set: " + strings.Join(live.Env, ", "))
	}
	if live.URL == "" {
		return nil
	}
	key := "none"
	if len(live.Env) > 0 {
		// A command keeps the key off the disk, and means the same to every Pi.
		key = "!node -p process.env." + live.Env[0]
	}
	provider, id, _ := strings.Cut(p.options.Live, "/")
	return p.home.Configure("models.json", map[string]any{"providers": map[string]any{provider: map[string]any{
		"baseUrl": live.URL, "api": "openai-completions", "apiKey": key, "models": []any{map[string]any{"id": id}},
	}}})
}

// liveError is a failure of the real model, which is never blamed on the package.
func liveError(cause string) error {
	return fmt.Errorf("the live model cannot be used: %s\n  fix: check the value of --live, and name the model's key under live.env and its host under live.network", cause)
}
