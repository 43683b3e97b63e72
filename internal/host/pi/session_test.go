package pi

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/testkit"
	"github.com/piverify/piverify/sandbox"
)

const sample = `export default function (pi) {
  pi.registerTool({
    name: "greet", label: "greet", description: "Greets",
    parameters: { type: "object", properties: { name: { type: "string" } }, required: ["name"] },
    async execute(_id, args) {
      if (args.name === "nobody") throw new TypeError("no one there");
      return { content: [{ type: "text", text: "Hello " + args.name }], details: {} };
    },
  });
  pi.on("tool_call", (event) => (event.input.name === "Eve" ? { block: true, reason: "not Eve" } : undefined));
  pi.registerCommand("pick", { handler: async (_args, ctx) => ctx.ui.notify("picked " + (await ctx.ui.select("Which?", ["one", "two"]))) });
  pi.registerCommand("boom", { handler: async (_args, ctx) => ctx.nothing() });
  pi.registerProvider("own", { baseUrl: "http://127.0.0.1:1", apiKey: "none", api: "openai-completions", models: [] });
  if (process.env.SAMPLE_FAULT === "load") throw new RangeError("not today");
  if (process.env.SAMPLE_FAULT === "timer") pi.on("input", () => new Promise(() => setTimeout(() => { throw new Error("too late"); })));
}
`

func installSample(t *testing.T, runtime sandbox.Runtime) *sandbox.Install {
	t.Helper()
	archive, err := testkit.Archive("package", map[string]string{
		"package.json": `{"name": "sample", "version": "1.0.0", "pi": {"extensions": ["index.ts"]}}`,
		"index.ts":     sample,
	})
	must(t, err)
	tarball := filepath.Join(t.TempDir(), "sample.tgz")
	must(t, os.WriteFile(tarball, archive, 0o600))
	settings, err := npm.Load(t.Context(), ".")
	must(t, err)
	slot, err := sandbox.Claim(t.Context(), "session test", sandbox.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, slot.Close()) })
	install, finding, err := slot.Install(t.Context(), sandbox.Source{Name: "sample", Tarball: tarball},
		sandbox.InstallOptions{Runtime: runtime, Registry: sandbox.Registry{Npmrc: settings.Npmrc(), Env: settings.Env()}})
	if must(t, err); finding != nil {
		t.Fatal(*finding)
	}
	return install
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A bench starts sessions of the sample package.
type bench struct {
	install *sandbox.Install
	// prepare, if set, changes each Home before Pi starts in it.
	prepare func(*sandbox.Home)
	fault   string
}

// options gives a session a Home, and a model that makes the given calls in its first reply.
func (b bench) options(t *testing.T, options Options, calls ...model.Call) Options {
	t.Helper()
	home, err := b.install.NewHome(sandbox.HomeOptions{})
	must(t, err)
	server, err := model.Start(func(request model.Request) model.Reply {
		defer func() { calls = nil }()
		return model.Reply{Text: fmt.Sprintf("main is %t", request.Main), Calls: calls}
	})
	must(t, err)
	t.Cleanup(func() { server.Close(); home.Close() })
	if home.Setenv("SAMPLE_FAULT", b.fault); b.prepare != nil {
		b.prepare(home)
	}
	options.Home, options.ModelURL = home, server.URL
	return options
}

func (b bench) start(t *testing.T, options Options, calls ...model.Call) *Session {
	t.Helper()
	session, err := Start(t.Context(), b.options(t, options, calls...))
	must(t, err)
	if !session.Loaded() {
		end, err := session.Close()
		t.Fatalf("Pi did not start: %+v, %v", end, err)
	}
	return session
}

func greet(name string) model.Call {
	return model.Call{ID: "call_" + name, Name: "greet", Arguments: json.RawMessage(`{"name": "` + name + `"}`)}
}

// TestRecordsAreCurrent has the other modes of the newest Pi.
func TestSessions(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"0.73.1", "0.85.1", newestPi} {
		t.Run(version, func(t *testing.T) {
			if t.Parallel(); version != newestPi {
				testkit.SkipUnlessSlow(t)
			}
			b := bench{install: installSample(t, RuntimeOf(testkit.Pi(t, version)))}
			t.Run("tui", func(t *testing.T) { b.steps(t, TUI) })
			if version != newestPi {
				t.Run("rpc", b.rpc)
				t.Run("print", b.print)
			}
		})
	}
}

func (b bench) rpc(t *testing.T) { b.steps(t, RPC) }

func (b bench) print(t *testing.T) {
	end, err := b.start(t, Options{Mode: Print, Prompt: "-hi"}).Close()
	if must(t, err); end.Stdout != "main is true\n" || end.ExitCode != 0 || end.Process.End != evidence.Exited || len(end.Errors) > 0 {
		t.Errorf("got %+v", end)
	}
}

func (b bench) failedLoad(t *testing.T) {
	b.fault = "load"
	session, err := Start(t.Context(), b.options(t, Options{}))
	must(t, err)
	end, err := session.Close()
	must(t, err)
	if e := end.Errors; session.Loaded() || end.Process.End != evidence.NeverStarted || len(e) != 1 || e[0].Origin != evidence.Load || e[0].RaisedBy != evidence.ByPackage || e[0].File != "index.ts" || e[0].Message != "not today" {
		t.Errorf("got %+v and %+v", end.Process, end.Errors)
	}
}

func (b bench) uncaughtError(t *testing.T) {
	b.fault = "timer"
	session := b.start(t, Options{})
	if err := session.Prompt("Go"); !errors.Is(err, ErrGone) || !Failed(err) {
		t.Errorf("the prompt gave %v", err)
	}
	end, err := session.Close()
	must(t, err)
	if e := end.Errors; end.Process.End != evidence.Died || len(e) != 1 || e[0].Went != evidence.Uncaught || e[0].Line != 15 || e[0].Message != "too late" {
		t.Errorf("got %+v and %+v", end.Process, end.Errors)
	}
}

func (b bench) steps(t *testing.T, mode Mode) {
	var seen, errs []string
	session := b.start(t, Options{
		Mode:     mode,
		OnDialog: func(evidence.Dialog) Answer { return Answer{Index: 1, Show: mode == TUI} },
		OnError: func(e evidence.Error) {
			errs = append(errs, fmt.Sprint(e.Origin, " ", e.RaisedBy, " ", e.File, ":", e.Line))
		},
		OnCall: func(call evidence.Call) Directive {
			if call.ID == "call_mock" {
				return Directive{Mock: json.RawMessage(`{"content": [{"type": "text", "text": "mocked"}]}`)}
			}
			return Directive{Withhold: call.ID == "call_held"}
		},
		OnEvent: func(event evidence.Event) {
			switch {
			case event.Call != nil && event.Call.Outcome == evidence.Ran:
				seen = append(seen, event.Call.ID+" "+event.Call.Text)
			case event.Call != nil:
				seen = append(seen, event.Call.ID+" "+string(event.Call.Outcome))
			case event.Kind == evidence.KindNotify || event.Kind == evidence.KindBash:
				seen = append(seen, strings.TrimSpace(event.Text))
			}
		},
	}, greet("Ada"), greet("Eve"), greet("nobody"), greet("mock"), greet("held"),
		model.Call{ID: "call_empty", Name: "greet"}, model.Call{ID: "call_other", Name: "other"})

	must(t, session.Prompt("Go"))
	must(t, session.NewSession())
	must(t, session.Reload())
	must(t, session.Prompt("/pick"))
	if mode == TUI {
		if screen := session.Screen(); !strings.Contains(screen, "Which?") {
			t.Errorf("no dialog on the screen:\n%s", screen)
		}
		must(t, session.Keys("\x1b[B", "\r"))
	}
	must(t, session.Bash("echo $((6*7))"))
	must(t, session.Prompt("/boom"))
	snapshot, err := session.Snapshot()
	must(t, err)
	end, err := session.Close()
	must(t, err)

	slices.Sort(seen)
	want := []string{"42", "call_Ada Hello Ada", "call_Eve blocked", "call_empty invalid", "call_held withheld", "call_mock mocked", "call_nobody thrown", "call_other unknown", "picked two"}
	if diff := cmp.Diff(want, seen); diff != "" {
		t.Errorf("events (-want +got):\n%s", diff)
	}
	own := snapshot.extension(filepath.Join(session.options.Home.Package, "index.ts"))
	if got := fmt.Sprint(snapshot.Partial, len(own.Tools), own.Commands, own.Hooks, own.Providers); got != "1 [pick boom] [tool_call] [own]" {
		t.Errorf("snapshot: %s", got)
	}
	// The tool constructs its TypeError, and the engine raises the command's.
	if want := []string{"tool package index.ts:6", "command engine index.ts:12"}; !slices.Equal(errs, want) || len(end.Errors) > 0 {
		t.Errorf("errors: %q, and at the end %+v", errs, end.Errors)
	}
}

// frozenPi has classes that cannot be wrapped, and so stands for a future Pi with other internals.
func frozenPi(t *testing.T) sandbox.Runtime {
	t.Helper()
	runtime := RuntimeOf(testkit.Pi(t, "0.74.2"))
	entry := filepath.Join(t.TempDir(), "pi.mjs")
	must(t, os.WriteFile(entry, fmt.Appendf(nil, "const host = await import(%q);\nObject.freeze(host.DefaultResourceLoader.prototype);\nawait import(%q);\n",
		filepath.Join(runtime.PackageDir, "dist", "index.js"), runtime.Entry), 0o600))
	runtime.Entry = entry
	return runtime
}

func (b bench) otherInternals(t *testing.T) {
	session := b.start(t, Options{}, greet("Ada"))
	must(t, session.Prompt("Go"))
	must(t, session.Prompt("/pick"))
	must(t, session.Prompt("/boom"))
	snapshot, err := session.Snapshot()
	must(t, err)
	end, err := session.Close()
	must(t, err)
	own := snapshot.extension(filepath.Join(session.options.Home.Package, "index.ts"))
	if !strings.Contains(snapshot.Partial, "getExtensions") || len(own.Tools) != 1 || len(own.Commands) != 2 {
		t.Errorf("snapshot: %+v", snapshot)
	}
	if len(end.Errors) != 1 || end.Errors[0].Name != "boom" {
		t.Errorf("errors: %+v", end.Errors)
	}
}

func (b bench) refusedScenario(t *testing.T) {
	_, err := Start(t.Context(), b.options(t, Options{OnCall: func(evidence.Call) Directive { return Directive{} }}))
	if err == nil || !strings.Contains(err.Error(), "cannot play a scenario safely") {
		t.Errorf("a session that must withhold calls started: %v", err)
	}
}

func TestHostOf(t *testing.T) {
	t.Parallel()
	for version, want := range map[string]string{"0.74.2": "true false false 29", "1.10.0": "false true false 41"} {
		host, err := HostOf(t.Context(), RuntimeOf(testkit.Pi(t, version)))
		must(t, err)
		got := fmt.Sprint(slices.Contains(host.Modules["@earendil-works/pi-coding-agent"], "AuthStorage"),
			host.Modules["@mariozechner/pi-ai/compat"] != nil, host.Modules["chalk"] != nil, len(host.Events))
		if got != want {
			t.Errorf("Pi %s: AuthStorage, compat, chalk and events are %s, want %s", version, got, want)
		}
	}
}
