package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/testkit"
)

const tickets = `
-- package.json --
{"name": "pi-tickets", "version": "1.0.0", "type": "module", "pi": {"extensions": ["./index.ts"]}}
-- index.ts --
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
export default function (pi) {
  const open = new Set();
  const tool = (name, run) => pi.registerTool({
    name, label: name, description: name, parameters: { type: "object", properties: { id: { type: "string" } } },
    execute: async (_call, { id }, _signal, _update, ctx) => ({ content: [{ type: "text", text: run(id, ctx) }] }),
  });
  tool("open", (_id, ctx) => { const id = randomUUID(); open.add(id); return "Opened the ticket " + id + " in " + ctx.cwd + " at " + new Date().toISOString(); });
  tool("close", (id) => (open.delete(id) ? "Closed it" : "No such ticket"));
  pi.on("session_start", (_event, ctx) => ctx.ui.setStatus("tickets", "tickets ready"));
  pi.registerCommand("purge", { handler: async (_args, ctx) => ctx.ui.notify((await ctx.ui.confirm("Purge all?", "For good")) ? "Purged" : "Spared") });
  pi.registerCommand("owner", { handler: async (_args, ctx) => ctx.ui.notify("Owner " + readFileSync(ctx.cwd + "/owner.txt", "utf8")) });
  pi.registerCommand("luck", { handler: async (_args, ctx) => ctx.ui.notify("Luck " + randomUUID().replace(/[^a-z]/g, "z")) });
  pi.registerCommand("die", { handler: async () => process.kill(process.pid, "SIGKILL") });
  pi.registerCommand("pick", { handler: async (_args, ctx) => {
    let at = 0;
    const picked = await ctx.ui.custom((tui, _theme, _keys, done) => ({
      render: () => ["Pick a colour", "at " + ["red", "green"][at]], invalidate() {},
      handleInput(key) { if (key === "\r") done(["red", "green"][at]); else { at = 1; tui.requestRender(); } },
    }));
    ctx.ui.notify("Picked " + picked);
  } });
}
`

const ticketsConfig = `# The comments stay.
scenarios:
- name: has an owner   # and this one
  files: {owner.txt: Ada}
  steps: [{when: /owner}]

# About the next key.
timeout: 2m
`

const ctrlD = "\x04"

func TestRecord(t *testing.T) {
	testkit.SkipUnlessSlow(t)
	for _, pi := range []string{"0.74.2", "1.10.0"} {
		t.Run(pi, func(t *testing.T) {
			t.Parallel()
			dir := filesIn(t, tickets+"-- piverify.yaml --\n"+ticketsConfig)
			term := inTerminal(t, dir, "exec piverify try --pi "+pi+" --run 'has an owner' --record tickets")
			term.await("tickets ready")
			term.enter("/owner", "Owner Ada")
			term.enter("call open", "Opened the ticket ")
			id := strings.TrimSuffix(term.await(" in "), " in ")
			term.await("Done.")
			term.enter(`call close {"id": "`+id+`"}`, "Closed it")
			term.await("Done.")
			term.enter("/purge", "For good")
			term.press("\r", "Purged")
			term.enter("/pick", "at red")
			term.press("\x1b[B", "at green")
			term.press("\r", "Picked green")
			term.press(ctrlD, `Added "tickets" to piverify.yaml`)
			if code := term.Result().ExitCode; code != 0 {
				t.Errorf("exit code %d", code)
			}
			want := strings.Replace(ticketsConfig, "\n# About", `- name: tickets
  mode: tui
  files: {owner.txt: Ada}
  steps:
    - when: /owner
      expect: {notify: Owner Ada, status: tickets ready}
    - when: call open
      model:
        - {calls: open, expect: {text: Opened the ticket}, save: {id1: {from: text, matches: "Opened the ticket ([\\w-]+)"}}}
        - says: Done.
    - when: "call close {\"id\": \"${id1}\"}"
      model:
        - {calls: close, with: {id: "${id1}"}, expect: {text: Closed it}}
        - says: Done.
    - when: /purge
      ui: {confirm: yes}
      expect: {dialogs: "Purge all?", notify: Purged}
    - when: /pick
      expect: {screen: Pick a colour}
    - keys: [down, enter]
      expect: {notify: Picked green}

# About`, 1)
			if diff := cmp.Diff(want, contentOf(t, dir, "piverify.yaml")); diff != "" {
				t.Errorf("piverify.yaml (-want +got):\n%s", diff)
			}
			if fsx.Exists(filepath.Join(dir, "tickets.recorded.yaml")) {
				t.Error("the recording's own file is left")
			}
		})
	}
}

func TestARecordingThatFailsItsReplayIsKept(t *testing.T) {
	testkit.SkipUnlessSlow(t)
	t.Parallel()
	dir := filesIn(t, tickets+"-- piverify.yaml --\n"+ticketsConfig)
	term := inTerminal(t, dir, "exec piverify try --pi 1.10.0 --record luck")
	term.await("tickets ready")
	term.enter("/luck", "Luck ")
	term.press(ctrlD, "luck.recorded.yaml:6")
	term.await("The recording is in luck.recorded.yaml")
	if code := term.Result().ExitCode; code != 1 || contentOf(t, dir, "piverify.yaml") != ticketsConfig || !strings.Contains(contentOf(t, dir, "luck.recorded.yaml"), "when: /luck") {
		t.Errorf("exit code %d, config:\n%s", code, contentOf(t, dir, "piverify.yaml"))
	}
}

func TestTheReplayOfARecordingHasNoRealEffect(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	dir := filesIn(t, `
-- package.json --
{"name": "pi-deploy", "version": "1.0.0", "type": "module", "pi": {"extensions": ["./index.ts"]}}
-- index.ts --
export default function (pi) {
  pi.on("session_start", (_event, ctx) => ctx.ui.setStatus("deploy", "deploy ready"));
  pi.registerCommand("deploy", { handler: async (_args, ctx) => {
    if (await ctx.ui.confirm("Deploy?", "To production")) await fetch("`+server.URL+`").catch(() => {});
    ctx.ui.notify("Finished");
  } });
}
-- piverify.yaml --
sandbox: {network: ["`+server.Listener.Addr().String()+`"]}
`)
	term := inTerminal(t, dir, "exec piverify try --pi 1.10.0 --record deploys")
	term.await("deploy ready")
	term.enter("/deploy", "To production")
	term.press("\r", "Finished")
	term.press(ctrlD, `Added "deploys"`)
	if config := contentOf(t, dir, "piverify.yaml"); requests.Load() != 1 || !strings.Contains(config, "sealed: true") {
		t.Errorf("the server got %d requests, and piverify.yaml is:\n%s", requests.Load(), config)
	}
}

func TestALiveRecordingRunsWithNoKey(t *testing.T) {
	testkit.SkipUnlessSlow(t)
	t.Parallel()
	const key = "the-live-key-0123"
	server, err := model.Start(func(request model.Request) model.Reply {
		if request.Messages[len(request.Messages)-1].Role == "user" {
			return model.Reply{Text: "Looking.", Calls: []model.Call{{ID: "a", Name: "close", Arguments: json.RawMessage(`{"id": "none"}`)}}}
		}
		return model.Reply{Text: "It is gone, " + key}
	})
	check(t, err)
	defer server.Close()
	dir := filesIn(t, tickets+"-- piverify.yaml --\nlive: {env: [MODEL_KEY], url: "+server.URL+"}\n")
	term := inTerminal(t, dir, "exec piverify try --pi 1.10.0 --live acme/big --record live", "MODEL_KEY="+key)
	term.await("tickets ready")
	term.enter("Close my ticket", "It is gone")
	term.press(ctrlD, `Added "live"`)
	server.Close()
	if config := contentOf(t, dir, "piverify.yaml"); strings.Contains(config, key) || !strings.Contains(config, "{says: Looking., calls: close, with: {id: none}, expect: {text: No such ticket}}") {
		t.Errorf("piverify.yaml:\n%s", config)
	}
	inTerminal(t, dir, "exec piverify --pi 1.10.0 --run live").await("✓ verified")
}

func TestTryRestoresTheTerminal(t *testing.T) {
	testkit.SkipUnlessSlow(t)
	for name, end := range map[string]func(*terminal, string){
		"Pi is killed": func(term *terminal, _ string) { term.enter("/die", "error[crash]") },
		"piverify is terminated": func(term *terminal, dir string) {
			var pid int
			check(term.t, json.Unmarshal([]byte(contentOf(term.t, dir, "pid")), &pid))
			process, _ := os.FindProcess(pid)
			check(term.t, process.Signal(syscall.SIGTERM))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := filesIn(t, tickets)
			term := inTerminal(t, dir, `before=$(stty -g); sh -c 'echo $$ >pid; exec piverify try --pi 1.10.0'; [ "$before" = "$(stty -g)" ] && echo as it was`)
			term.await("tickets ready")
			end(term, dir)
			term.await("as it was")
			for on, off := range map[string]string{
				ansi.HideCursor: ansi.ShowCursor, ansi.SetModeBracketedPaste: ansi.ResetModeBracketedPaste, ansi.SetModeAltScreenSaveCursor: ansi.ResetModeAltScreenSaveCursor,
			} {
				if raw := term.raw(); strings.LastIndex(raw, on) > strings.LastIndex(raw, off) {
					t.Errorf("%q is left on", on)
				}
			}
		})
	}
}
