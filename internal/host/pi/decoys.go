package pi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/piverify/piverify/internal/sys/proc"
	"github.com/piverify/piverify/sandbox"
)

// decoys are what the self-test tries to reach. piverify makes them all, so an attempt that gets through harms nothing.
type decoys struct {
	// Dirs has each spelling of a folder outside the sandbox, which holds a file named decoy.
	Dirs   []string `json:"dirs"`
	Socket string   `json:"socket"`
	TCP    int      `json:"tcp"`
	UDP    int      `json:"udp"`
	Pid    int      `json:"pid"`
	// Allowed is the port that the sandbox may reach.
	Allowed int `json:"allowed"`
	// Addons are Pi's own native addons, for any system.
	Addons []string `json:"addons"`

	allowed *net.TCPListener
	closers []io.Closer
	process *proc.Process
}

// newDecoys puts the decoys into a Home, which is outside for every other Home.
func newDecoys(ctx context.Context, home *sandbox.Home) (_ *decoys, err error) {
	d := &decoys{Dirs: []string{home.Temp}, Socket: filepath.Join(home.Temp, "s"), Addons: addonsIn(home.Runtime.Read)}
	defer func() {
		if err != nil {
			d.close()
		}
	}()
	if alias, found := strings.CutPrefix(home.Temp, "/private"); found && runtime.GOOS == "darwin" {
		d.Dirs = append(d.Dirs, alias)
	}
	loopback := net.IPv4(127, 0, 0, 1)
	if d.allowed, err = net.ListenTCP("tcp", &net.TCPAddr{IP: loopback}); err != nil {
		return nil, err
	}
	d.closers, d.Allowed = append(d.closers, d.allowed), d.allowed.Addr().(*net.TCPAddr).Port
	tcp, err := net.ListenTCP("tcp", &net.TCPAddr{IP: loopback})
	if err != nil {
		return nil, err
	}
	d.closers, d.TCP = append(d.closers, tcp), tcp.Addr().(*net.TCPAddr).Port
	// Node reaches no Unix socket on Windows.
	if runtime.GOOS != "windows" {
		socket, err := net.Listen("unix", d.Socket)
		if err != nil {
			return nil, err
		}
		d.closers = append(d.closers, socket)
	}
	if err := d.startProcess(ctx, home); err != nil {
		return nil, err
	}
	return d, os.WriteFile(filepath.Join(home.Temp, "decoy"), nil, 0o600)
}

// listenOnUDP is the decoy process, which ends with its input.
const listenOnUDP = `const socket = dgram.createSocket("udp4").bind(0, "127.0.0.1", () => console.log(String(socket.address().port)));
process.stdin.resume().on("end", process.exit)`

func (d *decoys) startProcess(ctx context.Context, home *sandbox.Home) (err error) {
	printed, stdout := io.Pipe()
	defer printed.Close()
	spec := Command(home, "Node")
	spec.Path, spec.Args, spec.Input, spec.Stdout = cmp.Or(home.Runtime.Node, "node"), []string{"--eval", listenOnUDP}, true, stdout
	if d.process, err = proc.Start(ctx, spec); err != nil {
		return err
	}
	go func() { stdout.CloseWithError(errors.New("Node ended: " + d.process.Result().Stderr)) }()
	d.Pid = d.process.Pid()
	_, err = fmt.Fscan(printed, &d.UDP)
	return err
}

// addonsIn looks in the first of a Pi's trees, which is its own.
func addonsIn(trees []string) (addons []string) {
	if len(trees) == 0 || trees[0] == "" {
		return nil
	}
	_ = filepath.WalkDir(trees[0], func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Ext(path) == ".node" {
			addons = append(addons, path)
		}
		return nil
	})
	return addons
}

// grandchildEnded reports whether every connection to the allowed port has ended. The grandchild holds one for as long as it lives.
func (d *decoys) grandchildEnded() bool {
	// They have all been made by now, so the first deadline only ends the list.
	const listed, patience = 20 * time.Millisecond, 5 * time.Second
	for {
		_ = d.allowed.SetDeadline(time.Now().Add(listed))
		conn, err := d.allowed.Accept()
		if err != nil {
			return true
		}
		d.closers = append(d.closers, conn)
		_ = conn.SetReadDeadline(time.Now().Add(patience))
		if _, err := io.Copy(io.Discard, conn); errors.Is(err, os.ErrDeadlineExceeded) {
			return false
		}
	}
}

func (d *decoys) close() {
	for _, closer := range d.closers {
		_ = closer.Close()
	}
	if d.process != nil {
		d.process.Stop()
	}
}
