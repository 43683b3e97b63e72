package pi

import (
	"slices"
	"strings"

	"github.com/piverify/piverify/internal/evidence"
	"github.com/piverify/piverify/internal/sys/slicex"
	"github.com/piverify/piverify/sandbox"
)

// readingCalls are the system calls that change nothing. Node's open does not say how it was opening.
var readingCalls = []string{"open", "read", "stat", "lstat", "statfs", "scandir", "opendir", "access", "readlink", "realpath", "watch", "chdir"}

// denialOf returns what the sandbox refused, if that is why an error was raised.
func denialOf(home *sandbox.Home, t thrown) *evidence.Denial {
	if t.Code != "EACCES" && t.Code != "EPERM" || t.Target == "" || strings.HasPrefix(t.Syscall, "spawn") {
		return nil
	}
	denial, denied := home.Denies(t.Target, !slices.Contains(readingCalls, t.Syscall))
	if !denied && t.Syscall == "open" {
		denial, denied = home.Denies(t.Target, true)
	}
	if !denied {
		return nil
	}
	return new(asEvidence(denial))
}

// sealCalls gives the kind of denial behind a failed call, for those of which the seal keeps a list.
var sealCalls = map[string]sandbox.DenialKind{
	"connect": sandbox.DeniedConnect, "getaddrinfo": sandbox.DeniedLookup, "kill": sandbox.DeniedSignal,
	"spawn": sandbox.DeniedRun, "spawnSync": sandbox.DeniedRun,
}

// sealDenial returns what the seal has refused of a call that failed.
func (s *Session) sealDenial(t thrown) (found *evidence.Denial) {
	call, _, _ := strings.Cut(t.Syscall, " ")
	if sealCalls[call] == "" {
		return nil
	}
	s.note(func(seen *observed) {
		seen.addDenials(s.options.Home)
		for _, denial := range seen.denials {
			if denial.Kind == string(sealCalls[call]) && (call != "connect" || denial.Target == t.Target) {
				found = &denial
			}
		}
	})
	if denial, denied := s.options.Home.DeniedCall(sealCalls[call], t.Target); found == nil && denied && t.Code == "EPERM" {
		return new(asEvidence(denial))
	}
	return found
}

func (seen *observed) addDenials(home *sandbox.Home) {
	fresh := slicex.Map(home.Denials(), asEvidence)
	seen.denials, seen.newDenials = slicex.AppendNew(seen.denials, fresh...), slicex.AppendNew(seen.newDenials, fresh...)
}

func asEvidence(d sandbox.Denial) evidence.Denial {
	// A user who is offline has no name looked up either.
	anyway := d.InCheckout || d.NoListener || d.Kind == sandbox.DeniedLookup
	return evidence.Denial{Kind: string(d.Kind), Target: d.Target, Grant: d.Grant, Anyway: anyway}
}
