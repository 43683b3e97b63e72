package model

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

const streamed = `{"stream": true, "messages": [{"role": "user", "content": "Hi"}]}`

func serving(t *testing.T, reply Reply) string {
	t.Helper()
	server, err := Start(func(Request) Reply { return reply })
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server.URL + "/chat/completions"
}

func TestAStreamHasWhatRealOnesHave(t *testing.T) {
	for whole, want := range map[bool]string{false: "|Gr|üß|e |世界|||keep-alive|no choices", true: "Grüße 世界|"} {
		_, body := post(t, serving(t, Reply{Text: "Grüße 世界", Whole: whole}), streamed)
		var texts, oddities []string
		for line := range strings.Lines(string(body)) {
			switch data, isData := strings.CutPrefix(line, "data: "); {
			case strings.HasPrefix(line, ": "):
				oddities = append(oddities, strings.TrimSpace(line[2:]))
			case isData && gjson.Get(data, "choices").Raw == "[]" && gjson.Get(data, "usage.total_tokens").Exists():
				oddities = append(oddities, "no choices")
			case isData:
				texts = append(texts, gjson.Get(data, "choices.0.delta.content").Str)
			}
		}
		if got := strings.Join(append(texts, oddities...), "|"); got != want {
			t.Errorf("whole %t: got %q, want %q", whole, got, want)
		}
	}
}

func TestChunksEndWithinLinesAndCharacters(t *testing.T) {
	body := []byte(strings.Repeat("data: {\"content\": \"a line of the answer, with 世界\"}\n\n", 500))
	parts := chunks(body)
	inLine := slices.ContainsFunc(parts, func(part []byte) bool { return !bytes.HasSuffix(part, []byte("\n")) })
	inCharacter := slices.ContainsFunc(parts, func(part []byte) bool { return !utf8.Valid(part) })
	if !inLine || !inCharacter || len(parts) > 3*maxChunks || !bytes.Equal(bytes.Join(parts, nil), body) {
		t.Errorf("%d chunks; cut in a line: %t, in a character: %t", len(parts), inLine, inCharacter)
	}
}

func TestACutStreamEndsInAnError(t *testing.T) {
	response, err := http.Post(serving(t, Reply{Text: "Hello", Cut: true}), "application/json", strings.NewReader(streamed))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	if body, err := io.ReadAll(response.Body); !errors.Is(err, io.ErrUnexpectedEOF) || len(body) == 0 {
		t.Errorf("read %d bytes, and then %v", len(body), err)
	}
}
