package main

import (
	"html"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/piverify/piverify/internal/sys/proc"
)

// viewer shows the page in a frame, and then puts what a reader would find there in its own place.
const viewer = `
-- viewer.html --
<iframe src="report.html#p0" width="1000" height="800" onload="look(this.contentWindow)"></iframe>
<script>
function look(page) {
  const all = (selector) => [...page.document.querySelectorAll(selector)];
  const red = all(".screen i").find((span) => span.textContent.includes("alarm"));
  document.body.textContent = JSON.stringify({
    firstPackage: all("h2")[0].textContent, finding: all(".finding mark")[0].textContent, findingShows: all(".finding")[0].checkVisibility(),
    failedStep: all(".timeline[open] .fault")[0]?.innerText, colour: red && page.getComputedStyle(red).color,
    neverRan: all(".file mark").map((mark) => mark.textContent).join(""), focus: page.document.activeElement.tagName,
    hostileText: all("samp").some((text) => text.textContent.includes("<img src=x onerror=top.hacked=1>")),
    hostileElements: all("img, script, link, iframe").length - 1, hacked: Boolean(window.hacked), secret: page.document.body.textContent.includes("cret-value"),
  });
}
</script>
`

func TestHTMLInABrowser(t *testing.T) {
	t.Parallel()
	names := []string{"chromium", "chromium-browser", "google-chrome"}
	i := slices.IndexFunc(names, func(name string) bool { _, err := exec.LookPath(name); return err == nil })
	if i < 0 {
		t.Skip("there is no Chromium on PATH; .ci/run installs one")
	}
	dir := filesIn(t, viewer+`-- a/package.json --
{"name": "pi-a", "version": "1.0.0"}
-- a/prompts/a.md --
A prompt.
-- b/package.json --
{"name": "pi-b", "version": "1.0.0"}
-- b/extensions/b.ts --
function unused() {
  return "</script><script>top.hacked=1</script>";
}
export default (pi) => {
  pi.registerCommand("leak", { handler: async (_args, ctx) => ctx.ui.notify("\x1b[1mse\x1b[0m" + process.env.DEMO_KEY?.slice(2)) });
  pi.registerCommand("show", { handler: async (_args, ctx) => {
    ctx.ui.notify("<img src=x onerror=top.hacked=1>");
    ctx.ui.setWidget("w", ["\x1b[38;2;255;0;0malarm\x1b[0m"]);
    missing();
  } });
};
-- b/piverify.yaml --
sandbox: {env: [DEMO_KEY]}
scenarios: [{mode: tui, steps: [{when: /leak}]}]
`)
	inTerminal(t, dir, "exec piverify a b --pi 1.10.0 --report html=report.html", "DEMO_KEY=secret-value", noTour+"=").await("failed, 1 error")
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--user-data-dir=" + t.TempDir(), "--allow-file-access-from-files", "--dump-dom", "file://" + filepath.Join(dir, "viewer.html"),
		"--no-sandbox", // Its sandbox starts neither as root nor on GitHub's Ubuntu, and the pages are the test's own.
	}
	result, err := proc.Run(t.Context(), proc.Spec{Path: names[i], Args: args})
	check(t, err)
	seen := html.UnescapeString(regexp.MustCompile(`\{"firstPackage.*\}`).FindString(result.Stdout))
	for field, want := range map[string]string{
		"firstPackage": "✗ pi-b", "finding": `^    missing\(\);\n$`, "findingShows": "true", "failedStep": "missing is not defined", "colour": `^rgb\(255, 0, 0\)$`,
		"neverRan": `(?s)^function unused.*hacked.*\n}\n$`, "focus": "SUMMARY", "hostileText": "true", "hostileElements": "^0$", "hacked": "false", "secret": "false",
	} {
		if got := gjson.Get(seen, field).String(); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s is %q, want %s", field, got, want)
		}
	}
	if seen == "" {
		t.Log(result.Output())
	}
}
