package testkit

import (
	"encoding/json"
	"net/http"
	"slices"
)

// IdentityToken is the token that a registry trades for its own, as in npm's trusted publishing.
// It has no claims, so npm asks no signing service for provenance.
const IdentityToken = "identity-of-the-workflow"

const exchangePath = "-/npm/v1/oidc/token/exchange/package/"

// An Upload is a version that a package manager published.
type Upload struct {
	Name, Version, Tag string
	// Access is empty when the choice was left to the registry.
	Access  string
	Tarball []byte
}

// Uploads returns what package managers have published so far, in order.
func (s *Server) Uploads() []Upload {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.uploads)
}

func exchange(w http.ResponseWriter, r *http.Request, token string) {
	if r.Header.Get("Authorization") != "Bearer "+IdentityToken {
		http.Error(w, `{"message":"not a trusted publisher"}`, http.StatusUnauthorized)
		return
	}
	_ = json.NewEncoder(w).Encode(map[string]string{"token": token})
}

func (s *Server) receive(w http.ResponseWriter, r *http.Request) {
	var body struct {
		packument
		Access      string                           `json:"access"`
		Attachments map[string]struct{ Data []byte } `json:"_attachments"`
	}
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil || len(body.DistTags) != 1 || len(body.Attachments) != 1 {
		http.Error(w, `{"error":"expected one version and its tarball"}`, http.StatusBadRequest)
		return
	}
	upload := Upload{Name: body.Name, Access: body.Access}
	for tag, version := range body.DistTags {
		upload.Tag, upload.Version = tag, version
	}
	for _, attachment := range body.Attachments {
		upload.Tarball = attachment.Data
	}
	s.add(body.Versions[upload.Version], upload.Tarball, upload.Tag)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.uploads = append(s.uploads, upload)
	_, _ = w.Write([]byte(`{"ok":true}`))
}
