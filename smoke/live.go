package smoke

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
)

const defaultTurns = 10

func (l *Live) turns() int { return cmp.Or(l.Turns, defaultTurns) }

func (l *Live) hosts() []string {
	if endpoint, err := url.Parse(l.URL); err == nil && endpoint.Host != "" {
		return append(slices.Clone(l.Hosts), endpoint.Hostname())
	}
	return l.Hosts
}

// configureLive tells Pi of the live endpoint, if Pi does not know it.
func (s *scenarioEnv) configureLive() error {
	live := s.scenario.Live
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
	provider, id, _ := strings.Cut(s.options.Live, "/")
	return s.home.Configure("models.json", map[string]any{"providers": map[string]any{provider: map[string]any{
		"baseUrl": live.URL, "api": "openai-completions", "apiKey": key, "models": []any{map[string]any{"id": id}},
	}}})
}

// liveError is a failure of the real model, which is never blamed on the package.
func liveError(cause string) error {
	return fmt.Errorf("the live model cannot be used: %s\n  fix: check the value of --live, and name the model's key under live.env and its host under live.network", cause)
}
