package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/fake/model"
	"github.com/piverify/piverify/internal/host/toolchain"
	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/internal/sys/proc"
)

// loop is what a maintainer would script: pack, then install and play one tool call on each Pi in turn.
func (b *bench) loop(f fixture) task {
	return func(ctx context.Context) (sample, error) {
		dir, err := f.write(b.dir)
		temp := filepath.Join(b.dir, "loop")
		if err = errors.Join(err, fsx.RemoveAll(temp), os.Mkdir(temp, 0o700)); err != nil {
			return sample{}, err
		}
		server, err := model.Start(greetOnce)
		if err != nil {
			return sample{}, err
		}
		defer server.Close()
		started := time.Now()
		file, err := succeed(ctx, proc.Spec{Path: "npm", Args: []string{"pack", "--pack-destination", temp}, Dir: dir})
		for _, pi := range b.pis {
			if err == nil {
				err = b.byHand(ctx, pi, "pi-"+f.name, filepath.Join(temp, strings.TrimSpace(file)), server.URL)
			}
		}
		return sample{elapsed: time.Since(started)}, err
	}
}

func greetOnce(request model.Request) model.Reply {
	if last := request.Messages[len(request.Messages)-1]; last.Role == "tool" {
		return model.Reply{Text: last.Text}
	}
	return model.Reply{Calls: []model.Call{{Name: "greet", Arguments: json.RawMessage(`{"name": "Ada"}`)}}}
}

func (b *bench) byHand(ctx context.Context, pi *toolchain.Pi, name, tarball, modelURL string) error {
	temp := filepath.Dir(tarball)
	home := filepath.Join(temp, "home-"+pi.Version)
	models := fmt.Sprintf(`{"providers": {"m": {"baseUrl": %q, "api": "openai-completions", "apiKey": "k", "models": [{"id": "m"}]}}}`, modelURL)
	if err := fsx.WriteFile(filepath.Join(home, ".pi/agent/models.json"), []byte(models), 0o600); err != nil {
		return err
	}
	npmrc, login := b.npm.SplitNpmrc()
	if err := fsx.WriteFile(filepath.Join(home, ".npmrc"), npmrc, 0o600); err != nil {
		return err
	}
	env := append(append(b.npm.Env(), login...), "HOME="+home, "TMPDIR="+temp, "PI_OFFLINE=1",
		"npm_config_cache="+b.npm.CacheDir, "PATH="+pi.NodeBin+string(os.PathListSeparator)+os.Getenv("PATH"))
	run := func(args ...string) (string, error) {
		return succeed(ctx, proc.Spec{Path: pi.Node, Args: append([]string{pi.Entry}, args...), Env: env, Dir: home})
	}
	if _, err := run("install", "npm:"+name+"@file:"+tarball); err != nil {
		return err
	}
	if err := fsx.WriteFile(filepath.Join(home, ".pi/agent/settings.json"), fmt.Appendf(nil, `{"packages": ["npm:%s"]}`, name), 0o600); err != nil {
		return err
	}
	answer, err := run("--provider", "m", "--model", "m", "--no-session", "-p", "Greet Ada")
	if err == nil && !strings.Contains(answer, "Hello Ada") {
		err = fmt.Errorf("the loop's tool call gave %q", answer)
	}
	return err
}
