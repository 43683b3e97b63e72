package readme_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/piverify/piverify/internal/source/readme"
)

func TestInstalls(t *testing.T) {
	const text = "# Demo\r\n" +
		"$ pi install -l 'npm:a@^1.0' # for one project\r\n" +
		"| `pi install npm:b` | <code>pi install git:github.com/o/c</code> |\n" +
		"<!--\npi install hidden\n-->\n" +
		"oh-my-pi install d, or `pi install`. Do not run `pi install e`.\n" +
		"```sh\ngit clone https://example.com/o/f\n# then\npi install f\n```\n" +
		"## Later\npi install g\n"
	want := []readme.Install{
		{Line: 2, Source: "npm:a@^1.0"}, {Line: 3, Source: "npm:b"}, {Line: 3, Source: "git:github.com/o/c"},
		{Line: 11, Source: "f", AfterClone: true}, {Line: 14, Source: "g"},
	}
	if diff := cmp.Diff(want, readme.Installs(text)); diff != "" {
		t.Error(diff)
	}
}

func TestIs(t *testing.T) {
	for file, want := range map[string]bool{"README.md": true, "readme": true, "README.zh-CN.md": true, "docs/README.md": false, "readmes.ts": false} {
		if readme.Is(file) != want {
			t.Errorf("Is(%q) = %v", file, !want)
		}
	}
}

var bridge = readme.Package{Name: "@demo/pi-bridge", Repository: "git+https://github.com/ann/bridge.git"}

func TestGitInstalls(t *testing.T) {
	for source, want := range map[string]int{
		"git:github.com/ann/bridge": 1, "git:github.com/Ann/bridge@v1": 1, "https://github.com/ann/bridge.git": 1,
		"git:git@github.com:ann/bridge": 1, "ssh://git@github.com/ann/bridge": 1, "git://github.com/ann/bridge": 1,
		"git:github.com/bob/bridge": 0, "git:github.com/bob/pi-bridge": 0, "github:ann/bridge": 0, "npm:@demo/pi-bridge": 0,
	} {
		if got := bridge.GitInstalls("pi install " + source); len(got) != want {
			t.Errorf("%s: got %v, want %d", source, got, want)
		}
	}
	if got := (readme.Package{Name: "@demo/pi-bridge"}).GitInstalls("pi install git:github.com/bob/pi-bridge"); len(got) != 1 {
		t.Errorf("a package that names no repository goes by its name, but got %v", got)
	}
}

func TestMistakes(t *testing.T) {
	for _, c := range []struct {
		source, correct string
		flaw            readme.Flaw
	}{
		{"@demo/pi-bridge", "npm:@demo/pi-bridge", readme.NoNPMPrefix},
		{"pi-bridge@1.2", "npm:@demo/pi-bridge@1.2", readme.NoNPMPrefix},
		{"npm:pi-bridge", "npm:@demo/pi-bridge", readme.NoScope},
		{"npm:demo/pi-bridge@next", "npm:@demo/pi-bridge@next", readme.NoScope},
		{"github:ann/bridge#v1", "git:github.com/ann/bridge@v1", readme.NoGitPrefix},
		{"github.com/ann/bridge", "git:github.com/ann/bridge", readme.NoGitPrefix},
		{"git@github.com:ann/bridge.git", "git:github.com/ann/bridge", readme.NoGitPrefix},
		{"git+https://github.com/ann/bridge.git", "git:github.com/ann/bridge", readme.NoGitPrefix},
		{"ann/bridge", "git:github.com/ann/bridge", readme.NoGitPrefix},
		{"https://www.npmjs.com/package/@demo/pi-bridge", "npm:@demo/pi-bridge", readme.WebPage},
	} {
		want := []readme.Mistake{{Install: readme.Install{Line: 1, Source: c.source}, Flaw: c.flaw, Correct: c.correct}}
		if diff := cmp.Diff(want, bridge.Mistakes("pi install "+c.source)); diff != "" {
			t.Errorf("%s: %s", c.source, diff)
		}
	}
}

func TestCommandsThatWorkOrMeanAnotherPackage(t *testing.T) {
	for _, text := range []string{
		"pi install npm:@demo/pi-bridge@1", "pi install git:github.com/ann/bridge", "pi install https://github.com/ann/bridge",
		"pi install ./pi-bridge", "pi install ~/ann/bridge", "pi install /ann/bridge", "pi install packages/pi-bridge", "pi install <name>",
		"pi install npm:pi-other", "pi install pi-other", "pi install npm:@other/pi-bridge", "pi install github:bob/other",
		"git clone https://github.com/ann/bridge pi-bridge\npi install pi-bridge",
		"pi install npm:@demo/pi-bridge\nA fork of what `pi install npm:pi-bridge` gives.",
	} {
		if got := bridge.Mistakes(text); got != nil {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
