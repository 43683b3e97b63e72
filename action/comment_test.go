package action_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

type comment struct {
	ID   int               `json:"id"`
	Body string            `json:"body"`
	User map[string]string `json:"user"`
}

// A pullRequest stands in for GitHub's API, with the comments of one pull request.
type pullRequest struct {
	sync.Mutex
	url      string
	comments []comment
}

func newPullRequest(t *testing.T) *pullRequest {
	t.Helper()
	p, mux := &pullRequest{}, http.NewServeMux()
	mux.HandleFunc("GET /repos/team/repo/issues/7/comments", func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		size, _ := strconv.Atoi(r.FormValue("per_page"))
		_ = json.NewEncoder(w).Encode(append([]comment{}, p.comments[min(len(p.comments), (page-1)*size):min(len(p.comments), page*size)]...))
	})
	write := func(w http.ResponseWriter, r *http.Request) {
		c := comment{ID: len(p.comments), User: map[string]string{"type": "Bot"}}
		if r.Header.Get("Authorization") != "Bearer writes" {
			http.Error(w, "{}", http.StatusForbidden)
			return
		} else if json.NewDecoder(r.Body).Decode(&c) != nil || len(c.Body) > 65536 {
			http.Error(w, "{}", http.StatusUnprocessableEntity)
			return
		}
		if id, err := strconv.Atoi(r.PathValue("id")); err == nil {
			p.comments[id].Body = c.Body
		} else {
			p.comments = append(p.comments, c)
		}
		_, _ = w.Write([]byte("{}"))
	}
	mux.HandleFunc("POST /repos/team/repo/issues/7/comments", write)
	mux.HandleFunc("PATCH /repos/team/repo/issues/comments/{id}", write)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.Lock()
		defer p.Unlock()
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	p.url = server.URL
	return p
}

// push runs the Action with a piverify that fails with this summary, and returns the comments by bots.
func (p *pullRequest) push(t *testing.T, token, shard, summary string) (*job, []comment) {
	t.Helper()
	j := newJob(t, map[string]string{"comment": "true", "shard": shard})
	j.env = append(j.env, "GITHUB_API_URL="+p.url, "GITHUB_REPOSITORY=team/repo")
	j.context["github.token"], j.context["github.event.pull_request.number"] = token, "7"
	write(t, j.workspace+"/summary", summary)
	j.runWith(`for arg; do case $arg in --report=*) cp summary "${arg#--report=*=}" ;; esac; done; exit 1`)
	j.exitCode = 0
	j.run("comment")
	p.Lock()
	defer p.Unlock()
	return j, slices.DeleteFunc(slices.Clone(p.comments), func(c comment) bool { return c.User["type"] != "Bot" })
}

func TestOneCommentIsKeptUpToDate(t *testing.T) {
	p := newPullRequest(t)
	_, first := p.push(t, "writes", "1/2", "first")
	if len(first) != 1 || !strings.HasSuffix(first[0].Body, "\nfirst") {
		t.Fatalf("got %v", first)
	}
	// People have pasted the comment until it is on the second page.
	p.Lock()
	p.comments = append(slices.Repeat([]comment{{Body: first[0].Body, User: map[string]string{"type": "User"}}}, 120), first[0])
	p.comments[120].ID = 120
	p.Unlock()
	if _, got := p.push(t, "writes", "1/2", "second"); len(got) != 1 || !strings.HasSuffix(got[0].Body, "\nsecond") {
		t.Errorf("got %v", got)
	}
	long := fmt.Sprintf("## verdict\n\n| table |\n\n```\n%s```\n", strings.Repeat("@everyone\n", 10_000))
	if _, got := p.push(t, "writes", "2/2", long); len(got) != 2 || !strings.Contains(got[1].Body, "| table |\n\nThe findings do not fit") {
		t.Errorf("another shard: got %v", got)
	}
}

func TestAReadOnlyTokenFailsNothing(t *testing.T) {
	j, got := newPullRequest(t).push(t, "reads", "", "first")
	if commands := j.commands(); j.exitCode != 0 || len(got) != 0 || len(commands) != 1 || !strings.HasPrefix(commands[0], "::notice") {
		t.Errorf("exit %d, comments %v, commands %q", j.exitCode, got, commands)
	}
}
