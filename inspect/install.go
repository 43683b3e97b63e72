package inspect

import (
	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/source/readme"
	"github.com/piverify/piverify/sandbox"
)

// Portability returns what an install leans on.
func Portability(install *sandbox.Install) (p evidence.Portability) {
	for _, script := range install.Scripts {
		p.Scripts = append(p.Scripts, evidence.InstallScript(script))
	}
	for _, link := range install.Links {
		p.Links = append(p.Links, evidence.Link(link))
	}
	return p
}

// GitOffer returns where a README offers to install the package by Git, or nil. It prefers an offer of the default branch.
func GitOffer(contents *evidence.Contents) (found *evidence.GitInstall) {
	manifest := contents.Manifest
	self := readme.Package{Name: manifest.Get("name").Str, Repository: manifest.Get("repository.url").Str + manifest.Get("repository").Str}
	for _, file := range contents.Files {
		if !readme.Is(file) {
			continue
		}
		for _, offer := range self.GitInstalls(contents.Text[file]) {
			if found == nil || found.Pinned && !offer.Pinned() {
				found = &evidence.GitInstall{File: file, Line: offer.Line, Pinned: offer.Pinned()}
			}
		}
	}
	return found
}
