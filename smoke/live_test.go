package smoke

import (
	"slices"
	"testing"

	"github.com/piverify/piverify/internal/fake/model"
)

func TestLiveRequestsOfOtherAPIs(t *testing.T) {
	for api, payload := range map[string]string{
		"Anthropic": `{"system":[{"type":"text","text":"S"}],"messages":[{"role":"user","content":[{"type":"text","text":"U"}]}],"tools":[{"name":"T"}]}`,
		"Responses": `{"input":[{"role":"developer","content":"S"},{"role":"user","content":[{"type":"input_text","text":"U"}]}],"tools":[{"name":"T"}]}`,
		"Google":    `{"contents":[{"role":"user","parts":[{"text":"U"}]}],"config":{"systemInstruction":"S","tools":[{"functionDeclarations":[{"name":"T"}]}]}}`,
	} {
		request := model.ParseRequest([]byte(payload))
		if request.System != "S" || !slices.Equal(userTexts(request), []string{"U"}) || len(request.Tools) != 1 || request.Tools[0].Name != "T" {
			t.Errorf("%s: got %+v", api, request)
		}
	}
}
