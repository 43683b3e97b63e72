package pi

import (
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/piverify/piverify/internal/sys/fsx"
	"github.com/piverify/piverify/sandbox"
)

// This file holds the detours that Windows needs.

// onWindows is a variable so that the detours are tested on every system.
var onWindows = runtime.GOOS == "windows"

// relaysTerminal reports whether Pi's keys and drawings go through the probe. A Windows console
// redraws what passes through it, late and less what it does not know, so no step's end would show there.
func (o Options) relaysTerminal() bool { return onWindows && o.Mode == TUI && o.User == nil }

var bundleConsole = sync.OnceValues(func() ([]byte, error) { return bundle("./console.mts", api.FormatCommonJS) })

// consoleArgs returns the arguments that a Node in a terminal needs.
func consoleArgs(home *sandbox.Home) ([]string, error) {
	if runtime.GOOS != "windows" || home.Runtime.Node == "" {
		return nil, nil
	}
	script := filepath.Join(home.Private, "console.cjs")
	code, err := bundleConsole()
	return []string{"--require", script}, errors.Join(err, fsx.WriteFile(script, code, 0o600))
}

// relayedKeys types through the probe.
type relayedKeys struct{ probe *peer }

func (k relayedKeys) Write(keys []byte) (int, error) {
	k.probe.write(map[string]any{"id": -1, "method": "type", "data": keys})
	return len(keys), nil
}

// A spool is a file to which the probe adds its records, with a byte on its connection for each. Node cannot
// write to a socket of Windows and wait for that, so the records of a Pi that is exiting would be lost.
type spool struct {
	file *os.File
	bell net.Conn
	// ended says that the connection has, so that the end of the file is final.
	ended bool
}

func (s *spool) Read(data []byte) (int, error) {
	for {
		n, err := s.file.Read(data)
		if !errors.Is(err, io.EOF) || s.ended {
			return n, err
		}
		_, err = s.bell.Read(data)
		s.ended = err != nil
	}
}

func (s *spool) remove() {
	_ = s.file.Close()
	_ = os.Remove(s.file.Name()) // or else it goes with the Home
}
