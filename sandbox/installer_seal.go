package sandbox

import (
	"fmt"
	"net/netip"
	"os"
	"regexp"
	"slices"

	"github.com/piverify/piverify/internal/fake/netguard"
	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/sys/excerpt"
	"github.com/piverify/piverify/internal/sys/proc"
)

const agentVariable = "SSH_AUTH_SOCK"

// sshFailure matches how npm reports that Git could not get a dependency over SSH.
var sshFailure = regexp.MustCompile(`(?m)^npm (?:error|ERR!) command \S*git\b.* (?:ssh://|\S+@[^\s/]+:)`)

// lacksAgent reports whether an install failed for want of the user's SSH agent. Only npm knows the whole tree of dependencies.
func lacksAgent(result proc.Result) bool {
	return result.ExitCode != 0 && os.Getenv(agentVariable) != "" && sshFailure.MatchString(result.Output())
}

// sealInstaller seals an installer that works in dir. Its scripts download and compile, so other machines stay
// open to it. On this one it reaches only what is granted and what npm's settings name, such as a proxy.
func (s *Slot) sealInstaller(policy *proc.Policy, dir string, options InstallOptions) {
	if !options.Runtime.Protection.KernelSeals() {
		return
	}
	grants := netguard.Grants(slices.Concat(s.options.Hosts, npm.Restore(options.Registry.Npmrc, options.Registry.Env).Servers(), options.servers))
	sockets := slices.Concat(accountSockets, nameSockets, grants.Sockets())
	if options.withAgent {
		sockets = append(sockets, os.Getenv(agentVariable))
	}
	policy.Seal = &proc.Seal{
		Reaches: func(address netip.AddrPort) bool {
			return !proc.IsLocal(address.Addr()) || address.Port() == netguard.NamePort || grants.Reaches(address)
		},
		Ports: grants.LoopbackPorts(), Outside: true, Sockets: sockets, Moves: s.moves(dir, policy.Read, policy.Write, sockets), Family: &proc.Family{},
	}
}

// blameSeal returns an error if a failed install was kept from a listener that a grant would open.
func (s *Slot) blameSeal(policy *proc.Policy, output string) error {
	if policy == nil || policy.Seal == nil {
		return nil
	}
	for _, refusal := range policy.Seal.Family.Refusals() {
		if denial := s.denial(refusal); denial.Grant != "" && !denial.NoListener {
			return fmt.Errorf("the install failed after the sandbox refused its connection to %s:\n%s\n  fix: if users have that server too, add `%s` to piverify.yaml",
				denial.Target, excerpt.Of(chatter.ReplaceAllString(output, ""), 12), denial.Grant)
		}
	}
	return nil
}
