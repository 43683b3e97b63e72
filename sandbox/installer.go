package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/piverify/piverify/internal/fake/registry"
	"github.com/piverify/piverify/internal/host/npm"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/report"
)

// installerTemp is the installer's temp folder, beside its HOME. npm's settings and cache live there, so it goes as soon as npm has ended.
const installerTemp = "npm-tmp"

func installerCache(dir string) string { return filepath.Join(dir, installerTemp, "npm-cache") }

// runInstaller runs a command of Pi's installer on the HOME in dir, against a registry on loopback
// that has the package and stands in front of the user's. A failure that is the package's fault is a finding.
func (i *Install) runInstaller(ctx context.Context, dir string, command ...string) (output string, _ *report.Finding, _ error) {
	defer func() { _ = fsx.RemoveAll(filepath.Join(dir, installerTemp)) }()
	options := i.options
	options.Runtime, options.Registry.CacheDir = i.Runtime, cmp.Or(options.Registry.CacheDir, i.slot.cache("npm"))
	upstream := npm.Restore(options.Registry.Npmrc, options.Registry.Env)
	upstream.CacheDir = options.Registry.CacheDir
	upstream.UseNode(options.Runtime.Node)
	served := registry.Options{Upstream: upstream, Siblings: options.Unpublished, Offline: options.Registry.Offline}
	if i.source.Repository == "" {
		served.Package = i.source.Tarball
	}
	server, err := registry.Serve(ctx, served)
	if err != nil {
		return "", nil, err
	}
	defer server.Close()
	options.Registry.Npmrc, options.Registry.Env = server.Npmrc(), slices.Concat(options.Registry.Env, server.Env())
	options.Registry.Read = slices.DeleteFunc(slices.Clone(options.Registry.Read), func(file string) bool {
		return slices.Contains(upstream.SecretFiles(), file)
	})
	options.servers = upstream.Servers()
	result, policy, err := i.runAgainst(ctx, server, dir, options, command)
	if options.withAgent = err == nil && lacksAgent(result); options.withAgent {
		// Pi would take a clone that is there for a finished install.
		if err = fsx.RemoveAll(filepath.Join(dir, "home", agentDir, "git", gitHost)); err == nil {
			result, policy, err = i.runAgainst(ctx, server, dir, options, command)
		}
	}
	result.Stdout, result.Stderr = server.AsUpstream(result.Stdout), server.AsUpstream(result.Stderr)
	if fault := server.Err(result.ExitCode == 0); fault != nil && ctx.Err() == nil {
		err = fault
	}
	if err == nil && result.ExitCode != 0 {
		err = i.slot.blameSeal(policy, result.Output())
	}
	if err != nil || result.ExitCode != 0 {
		finding, err := diagnose(i.Name, upstream, result, err)
		return "", finding, err
	}
	return result.Output(), nil, npm.Blame(result.Output()) // npm exits with 0 after some failures to write.
}

func (i *Install) runAgainst(ctx context.Context, server *registry.Server, dir string, options InstallOptions, command []string) (proc.Result, *proc.Policy, error) {
	spec, err := i.slot.installerSpec(dir, i.source, options, command...)
	if err != nil {
		return proc.Result{}, nil, fmt.Errorf("cannot prepare the install: %w", err)
	}
	server.Prefetch(ctx, npm.Cache(installerCache(dir)))
	result, err := proc.Run(ctx, spec)
	return result, spec.Confine, err
}

func (s *Slot) installerSpec(dir string, source Source, options InstallOptions, command ...string) (proc.Spec, error) {
	home, temp := filepath.Join(dir, "home"), filepath.Join(dir, installerTemp)
	project, npmrc := filepath.Join(dir, "project"), filepath.Join(temp, "npmrc")
	runtime, access := options.Runtime, options.Registry
	tools, err := s.toolsFor(runtime)
	// An earlier release may have left a link in the temp folder's place.
	if err = errors.Join(err, fsx.RemoveAll(temp), makeDirs(home, project), makeOwnCopies(dir), fsx.WriteFile(npmrc, access.Npmrc, 0o600)); err != nil {
		return proc.Spec{}, err
	}
	env := s.baseEnv(s.options.Env, home, s.short(temp), tools)
	if command[0] == "update" {
		delete(env, "PI_OFFLINE") // It makes an update do nothing.
	}
	if options.withAgent {
		env.pass([]string{agentVariable})
	}
	env.add(access.Env...)
	env.add(
		"NODE_COMPILE_CACHE="+s.compileCache(runtime),
		"npm_config_userconfig="+npmrc, "npm_config_cache="+installerCache(dir), "npm_config_logs_max=0",
		"npm_config_audit=false", "npm_config_fund=false", "npm_config_color=false",
		// npm then announces each script, which tells one that hangs from a slow registry.
		"npm_config_foreground_scripts=true",
		"GIT_TERMINAL_PROMPT=0",
	)
	if options.NoScripts {
		env.add("npm_config_ignore_scripts=true")
	}
	if source.Repository != "" {
		env.add("GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url."+source.Repository+".insteadOf", "GIT_CONFIG_VALUE_0="+source.gitURL())
	}
	name := "`pi " + command[0] + "`"
	path, args := runtime.Command(command...)
	if plugin := options.Plugin; plugin != nil {
		name, path, args = "npm", "npm", []string{"uninstall", source.Name}
		if command[0] != "remove" {
			args = append([]string{"install", source.Name + "@latest"}, plugin.Peers...)
		}
		args = append(args, "--prefix", filepath.Join(home, agentDir, "npm"))
	}
	readable := slices.Concat(s.readableWith(runtime), s.options.Read, access.Read, []string{s.run("scratch"), source.Repository})
	policy := s.policy(runtime.Protection, readable, append([]string{dir}, devices(runtime.Protection)...))
	s.sealInstaller(policy, dir, options)
	return proc.Spec{Name: name, Path: path, Args: args, Env: env.list(), Dir: project, Timeout: options.Timeout, Confine: policy}, nil
}
