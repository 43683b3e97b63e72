package pi

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/proc"
)

// The scripted model's names in Pi.
const (
	scriptedProvider = "piverify"
	scriptedModel    = "scripted"
)

// Start starts Pi and waits until it is ready for a step. A Pi that does not
// get that far is no error: Loaded says so, and Close says why. In
// print mode Pi is working on its prompt, and Close waits for the end.
func Start(ctx context.Context, options Options) (*Session, error) {
	s := &Session{options: options.withDefaults(), hello: newSignal(), bound: newSignal(), finished: newSignal(), probeRead: newSignal()}
	s.endless, s.seen.requestsLeft = make(chan struct{}, 1), cmp.Or(options.Requests, -1)
	s.ctx, s.abort = context.WithCancelCause(ctx)
	if err := s.launch(options.OnCall != nil); err != nil {
		s.abort(err)
		return nil, err
	}
	err := s.awaitStart()
	s.loaded = err == nil
	if err == nil && !s.bound.fired() && (options.OnCall != nil || options.Mode == TUI) {
		err = s.errCannotFollow()
	}
	if err != nil && !errors.Is(err, ErrGone) && s.hung == nil {
		s.abort(err)
		_, _ = s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Session) errCannotFollow() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return fmt.Errorf("piverify cannot follow the sessions of Pi %s (%s), so it cannot play a scenario safely\n  fix: upgrade piverify",
		s.options.Home.Runtime.Version, cmp.Or(s.seen.broken, "none was bound"))
}

func (o Options) withDefaults() Options {
	o.Mode = cmp.Or(o.Mode, RPC)
	o.Dir = cmp.Or(o.Dir, o.Home.Project)
	o.Timeout = cmp.Or(o.Timeout, DefaultTimeout)
	if o.User != nil {
		o.Size = o.User.Size()
	}
	o.Size = proc.Size{Columns: cmp.Or(o.Size.Columns, 100), Rows: cmp.Or(o.Size.Rows, 30)}
	if o.OnEvent == nil {
		o.OnEvent = func(evidence.Event) {}
	}
	if o.OnError == nil {
		o.OnError = func(evidence.Error) {}
	}
	if o.OnDialog == nil {
		o.OnDialog = func(evidence.Dialog) Answer { return Answer{} }
	}
	return o
}

func (s *Session) launch(intercept bool) error {
	var events []string
	if setup := s.options.Setup; setup != nil && setup.Events {
		host, err := HostOf(s.ctx, s.options.Home.Runtime)
		if err != nil {
			return err
		}
		events = host.Events
	}
	entry, err := writeProbe(s.options.Home.Shared())
	if err = errors.Join(err, s.options.configure()); err != nil {
		return fmt.Errorf("cannot prepare the sandbox for Pi: %w", err)
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return fmt.Errorf("cannot listen on loopback for the probe: %w", err)
	}
	nodeArgs, err := s.options.prepareNode(listener.Addr())
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	token := rand.Text()
	setup := map[string]any{
		"port": listener.Addr().(*net.TCPAddr).Port, "token": token, "entry": entry, "package": s.options.Home.Package, "hold": s.options.Hold,
		"mode": s.options.Mode, "intercept": intercept, "live": s.options.Live, "scenario": s.options.Setup,
		"model": s.options.Model, "modelUrl": s.options.ModelURL, "events": events, "user": s.options.User != nil,
		"results": declaredResults(s.options.Home.Runtime.PackageDir), "relay": s.options.relaysTerminal(),
	}
	var spooled *spool
	if onWindows {
		file, err := os.CreateTemp(s.options.Home.Private, "records")
		if err != nil {
			return errors.Join(err, listener.Close())
		}
		spooled, setup["spool"] = &spool{file: file}, file.Name()
	}
	encoded, _ := json.Marshal(setup)
	spec := s.spec(entry)
	spec.Args = append(nodeArgs, spec.Args...)
	spec.Env = append(spec.Env, "PIVERIFY_PROBE="+string(encoded))
	if err := s.startProcess(spec); err != nil {
		return errors.Join(err, listener.Close())
	}
	go func() {
		s.serveProbe(listener, token, spooled)
		_ = listener.Close()
	}()
	go func() {
		<-s.process.Done()
		// A connection that Pi made just before it ended may not have been accepted yet.
		_ = listener.SetDeadline(time.Now().Add(100 * time.Millisecond))
	}()
	return nil
}

// configure writes the settings that make a run repeatable, where the scenario has not chosen its own.
func (o Options) configure() error {
	settings := map[string]any{
		"retry":        map[string]any{"enabled": false, "provider": map[string]any{"maxRetries": 0}},
		"compaction":   map[string]any{"enabled": false},
		"cacheWarming": "off",
		"quietStartup": true,
	}
	if o.ModelURL == "" {
		return o.Home.Default("settings.json", settings)
	}
	settings["defaultProvider"], settings["defaultModel"] = scriptedProvider, scriptedModel
	return errors.Join(o.Home.Default("settings.json", settings), o.Home.Configure("models.json", map[string]any{
		"providers": map[string]any{scriptedProvider: map[string]any{
			"baseUrl": o.ModelURL, "api": "openai-completions", "apiKey": "scripted",
			"models": []any{
				map[string]any{"id": scriptedModel, "input": []string{"text", "image"}, "contextWindow": 1_000_000},
				map[string]any{"id": scriptedModel + "-thinking", "reasoning": true, "contextWindow": 200_000},
			},
		}},
	}))
}

func (s *Session) spec(probe string) proc.Spec {
	o := s.options
	args := []string{"-e", probe}
	if provider, model, found := strings.Cut(o.Model, "/"); found {
		args = append(args, "--provider", provider, "--model", model)
	} else if o.ModelURL != "" {
		args = append(args, "--provider", scriptedProvider, "--model", scriptedModel)
	}
	spec := Command(o.Home, "Pi")
	spec.Dir, spec.Input = o.Dir, true
	switch o.Mode {
	case RPC:
		s.stdout = s.rpcReader()
		args, spec.Stdout = append(args, "--mode", "rpc"), s.stdout
	case Print:
		// The prompt goes through stdin, where a leading - or @ means nothing.
		args = append(args, "-p")
	case TUI:
		s.terminal, spec.Env = newTerminal(o.Size), append(spec.Env, "COLORTERM="+o.colors())
		if spec.Terminal, spec.Stdout = &o.Size, s.terminal; o.User != nil {
			spec.Stdout = io.MultiWriter(s.terminal, o.User.Output)
		} else if o.relaysTerminal() {
			spec.Stdout = &s.terminal.raw
		}
	}
	spec.Path, spec.Args = o.Home.Runtime.Command(append(args, o.Args...)...)
	return spec
}

func (s *Session) startProcess(spec proc.Spec) (err error) {
	// Until there is a process, replies to its output must wait.
	s.rpc.writing.Lock()
	defer s.rpc.writing.Unlock()
	if s.process, err = proc.Start(s.ctx, spec); err != nil {
		return err
	}
	s.rpc.out = s.process.Stdin
	switch s.options.Mode {
	case TUI:
		if s.terminal.keyboard = s.process.Stdin; s.options.relaysTerminal() {
			s.terminal.keyboard = relayedKeys{&s.probe}
		}
		if user := s.options.User; user != nil {
			go func() { _, _ = io.Copy(s.process.Stdin, user.Input) }()
			go s.terminal.answerQueries(io.Discard) // The user's terminal answers for itself.
		} else {
			go s.terminal.answerQueries(s.terminal.keyboard)
		}
	case Print:
		go func() {
			_, _ = io.WriteString(s.process.Stdin, s.options.Prompt)
			_ = s.process.Stdin.Close()
		}()
	case RPC:
	}
	return nil
}

func (s *Session) awaitStart() error {
	const waitingFor = "Pi to start"
	if s.options.Mode == RPC {
		if _, err := s.command(waitingFor, "get_state", nil); err != nil {
			return err
		}
	}
	if _, err := step(s, waitingFor, s.hello.done); err != nil {
		return err
	}
	if s.options.Mode != Print && s.options.User == nil {
		return s.settle(waitingFor, true)
	}
	s.mu.Lock()
	broken := s.seen.broken != ""
	s.mu.Unlock()
	if broken {
		return nil
	}
	_, err := step(s, waitingFor, s.bound.done)
	return err
}
