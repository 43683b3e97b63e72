package inspect

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/host/pi"
	"github.com/piverify/piverify/report"
	"github.com/piverify/piverify/sandbox"
)

func (r *run) runPi(ctx context.Context, options pi.Options, steps func(*process) error) (outcome, error) {
	options.Timeout = r.options.Timeout
	return runPi(ctx, []*sandbox.Install{r.install}, options, steps)
}

// liveOverRPC takes Pi through a start, a turn, a new session, a reload and a shutdown.
func (r *run) liveOverRPC(ctx context.Context) error {
	o, err := r.runPi(ctx, pi.Options{Mode: pi.RPC}, func(p *process) error {
		for _, step := range []func(*process) error{r.takeInventory, r.playTurn, r.takeInventory, (*process).NewSession, (*process).Reload, r.checkReloaded} {
			err := step(p)
			if reason, refused := refusal(err); refused {
				r.note("Pi declined a step of the life cycle: " + firstLine(reason))
			} else if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	r.result.Loaded, r.result.Open = r.loaded != nil, o.open
	if r.loaded == nil && o.Snapshot != nil {
		r.loaded = holdingsOf(o.Snapshot, o.packages[0])
	}
	for _, tool := range o.offered {
		r.offered[tool.Name] = tool.Parameters
	}
	r.observe(o)
	if !r.result.Loaded && !slices.ContainsFunc(r.symptoms, isFatal) {
		r.symptoms = append(r.symptoms, report.LoadFailed.Finding("Pi shut down as soon as it had started.", "do not call ctx.shutdown() at start-up."))
	}
	return nil
}

// takeInventory is done after the turn too, for what a package registers late.
func (r *run) takeInventory(p *process) error {
	snapshot, err := p.Snapshot()
	if err != nil {
		return err
	}
	if snapshot.Partial != "" {
		r.note(fmt.Sprintf("Pi's loader could not be read (%s), so the inventory has only what Pi lists publicly and dropped resources were not looked for.", snapshot.Partial))
	}
	r.loaded = holdingsOf(snapshot, p.home.Package)
	return nil
}

// playTurn has the model read a file when that makes the package's tool hooks run, and none of its tools.
func (r *run) playTurn(p *process) error {
	watchesTools := func(event string) bool { return strings.HasPrefix(event, "tool_") }
	if r.loaded == nil || !slices.ContainsFunc(r.loaded.names("hooks"), watchesTools) || slices.Contains(r.loaded.names("tools"), "read") {
		return p.turn()
	}
	return p.turn(model.Call{ID: "call_read", Name: "read", Arguments: json.RawMessage(`{"path": "` + projectFile + `"}`)})
}

// checkReloaded finds the extensions that load only once. Pi carries on without them.
func (r *run) checkReloaded(p *process) error {
	snapshot, err := p.Snapshot()
	if err != nil {
		return err
	}
	for _, thrown := range snapshot.Errors {
		cause := firstLine(strings.TrimPrefix(thrown.Message, "Failed to load extension: "))
		r.symptoms = append(r.symptoms, pi.Place(p.home, report.LoadFailed.Finding(
			"This extension loads once, and fails after /new or /reload: "+cause,
			"Pi runs the file and its default export again for each session: release in a session_shutdown hook what they claim."), thrown))
	}
	return nil
}

// liveInPrintMode runs `pi -p`, which unlike the other modes waits for all that the package has left open.
func (r *run) liveInPrintMode(ctx context.Context) error {
	o, err := r.runPi(ctx, pi.Options{Mode: pi.Print, Prompt: greeting}, func(*process) error { return nil })
	r.observe(o)
	return err
}

var networkError = regexp.MustCompile(`(?i)fetch failed|failed to fetch|proxy|tunnel|\b403\b|ECONN|ENOTFOUND|EAI_AGAIN`)

// observe keeps what went wrong in a process.
func (r *run) observe(o outcome) {
	refused := slices.ContainsFunc(o.Findings, func(f report.Finding) bool { return f.Rule == report.NetworkAccess })
	for _, f := range o.Findings {
		if refused && f.Rule == report.HandlerError && networkError.MatchString(f.Message) {
			// Only users who are offline would see it.
			f.Fix = "catch the failure of the request, which the sandbox refused, or allow its host in piverify.yaml."
			f = doubtful(f)
		}
		r.symptoms = append(r.symptoms, f)
	}
	if o.Hung != nil {
		r.symptoms = append(r.symptoms, report.LoadFailed.Finding(
			fmt.Sprintf("Pi started and then stopped answering: it %s.", o.Hung),
			"make sure that every hook returns; raise --timeout if one is only slow."))
	}
}

// survived reports whether another Pi could show more than the same failure.
func (r *run) survived() bool {
	return r.result.Loaded && !slices.ContainsFunc(r.symptoms, r.stops)
}

func (r *run) stops(f report.Finding) bool { return isFatal(f) && r.fails(f) }

func isFatal(f report.Finding) bool {
	return f.Rule == report.LoadFailed || f.Rule == report.Crash || f.Rule == report.ExitHang
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}
