package pi

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// The test binary can take the place of Pi. It then either relays to a real Pi
// and writes down each line that passes, or plays such a recording back.
const (
	recordingVariable = "PIVERIFY_TEST_RECORDING"
	// realPiVariable holds the real Pi's command, as JSON. Without it the recording is played.
	realPiVariable = "PIVERIFY_TEST_REAL_PI"
)

// Each line of a recording starts with one of these, and a space.
const (
	toStdin    = "stdin>"
	toProbe    = "probe>"
	fromStdout = "stdout<"
	fromStderr = "stderr<"
	fromProbe  = "probe<"
	exited     = "exit<"
)

// endOfInput stands for the closing of a stream.
const endOfInput = "EOF"

func TestMain(m *testing.M) {
	file := os.Getenv(recordingVariable)
	if file == "" {
		os.Exit(m.Run())
	}
	setup := os.Getenv("PIVERIFY_PROBE")
	probe, err := net.Dial("tcp", "127.0.0.1:"+gjson.Get(setup, "port").Raw)
	if err != nil {
		panic(err)
	}
	fmt.Fprintf(probe, "{\"token\":%s}\n", gjson.Get(setup, "token").Raw)
	stand := playBack
	if os.Getenv(realPiVariable) != "" {
		stand = relay
	}
	code, err := stand(file, probe)
	if err != nil {
		panic(err)
	}
	os.Exit(code)
}

func newScanner(from io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, maxRecord)
	return lines
}

func relay(file string, probe net.Conn) (code int, err error) {
	var command []string
	var setup map[string]any
	recording, createErr := os.Create(file)
	listener, listenErr := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	err = errors.Join(createErr, listenErr,
		json.Unmarshal([]byte(os.Getenv(realPiVariable)), &command), json.Unmarshal([]byte(os.Getenv("PIVERIFY_PROBE")), &setup))
	if err != nil {
		return 0, err
	}
	setup["port"] = listener.Addr().(*net.TCPAddr).Port
	redirected, _ := json.Marshal(setup)
	pi := exec.Command(command[0], append(command[1:], os.Args[1:]...)...)
	pi.Env = append(os.Environ(), "PIVERIFY_PROBE="+string(redirected))
	stdin, _ := pi.StdinPipe()
	stdout, _ := pi.StdoutPipe()
	stderr, _ := pi.StderrPipe()
	if err := pi.Start(); err != nil {
		return 0, err
	}
	pass := func(stream string, from io.Reader, to io.Writer) {
		for lines := newScanner(from); lines.Scan(); {
			fmt.Fprintln(recording, stream, lines.Text())
			fmt.Fprintln(to, lines.Text())
		}
	}
	var output sync.WaitGroup
	output.Go(func() { pass(fromStdout, stdout, os.Stdout) })
	output.Go(func() { pass(fromStderr, stderr, os.Stderr) })
	go func() {
		pass(toStdin, os.Stdin, stdin)
		fmt.Fprintln(recording, toStdin, endOfInput)
		stdin.Close()
	}()
	realProbe := acceptProbe(listener, fmt.Sprint(setup["token"]))
	go pass(toProbe, probe, realProbe)
	pass(fromProbe, realProbe, probe)
	output.Wait()
	_ = pi.Wait() // the exit code says it all
	fmt.Fprintln(recording, exited, pi.ProcessState.ExitCode())
	return pi.ProcessState.ExitCode(), nil
}

func playBack(file string, probe net.Conn) (code int, err error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return 0, err
	}
	records := strings.Split(strings.TrimSpace(string(data)), "\n")
	inputs := map[string]*bufio.Scanner{toStdin: newScanner(os.Stdin), toProbe: newScanner(probe)}
	outputs := map[string]io.Writer{fromStdout: os.Stdout, fromStderr: os.Stderr, fromProbe: probe}
	// Lines that are sent at the same time may come in any order.
	early := map[string]bool{}
	for i, record := range records {
		stream, line, _ := strings.Cut(record, " ")
		if stream == exited {
			return int(gjson.Parse(line).Int()), nil
		}
		if output := outputs[stream]; output != nil {
			fmt.Fprintln(output, line)
			continue
		}
		for !early[record] {
			got := stream + " " + endOfInput
			if inputs[stream].Scan() {
				got = stream + " " + inputs[stream].Text()
			}
			if !slices.Contains(records[i:], got) || early[got] {
				return 0, fmt.Errorf("line %d of the recording is %s, and the session sent %s", i+1, record, got)
			}
			early[got] = true
		}
	}
	return 0, errors.New("the recording has no end")
}
