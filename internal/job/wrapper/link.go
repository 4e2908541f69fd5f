package wrapper

// This file has the conversation of the two programs. It goes through a socket, so that no secret is written to disk.
// The inner one sends a [Greeting] and gets an [Answer]. It then sends its messages, and at last a [Report].

import (
	"encoding/json"
	"errors"
	"io"
	"net"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/cisave/cisave/internal/cleanup"
	"github.com/cisave/cisave/internal/evidence/trace"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/runner"
)

// InnerCommand is the hidden command of cisave that the hooks start. It takes the folder and the runner's command.
const InnerCommand = "wrapped"

const (
	socketName = "socket"
	// reportGrace limits the wait for an inner cisave that outlives the wrapper.
	reportGrace = time.Second
)

// Greeting says which run of a runner an inner cisave has.
type Greeting struct{ Key string }

// Answer tells an inner cisave what the outer one knows.
type Answer[Settings any] struct {
	Settings Settings
	// Earlier counts the runs with the same key before this one. A wrapper may run one command under several settings.
	Earlier int
}

// Report is what an inner cisave has done.
type Report struct {
	Suite history.Suite
	// WhyWhole, unless empty, says why it has run the runner as it was.
	WhyWhole          string
	LeavesOut, Passed bool
	// These are as in a [history.Run].
	TracesTests, RunnerCaches bool
	// Summary holds the lines that say what it ran, and why.
	Summary []string
	// Skipped holds a digest for each test that the runner reported as skipped.
	Skipped []string
	// OwnWork holds the times in which it was deciding and recording.
	OwnWork []trace.Period
	// Results is zero unless it was asked only to run some tests again.
	Results runner.Results
}

// packet has one of its fields.
type packet struct {
	Message string  `json:",omitempty"`
	Report  *Report `json:",omitempty"`
}

// Outer is the side of the cisave that runs the wrapper.
type Outer struct {
	// Command is the user's, or else that with the inner cisave in it.
	Command []string

	folder   *cleanup.Folder
	listener *net.UnixListener
	messages io.Writer
	serving  sync.WaitGroup

	lock        sync.Mutex
	connections []net.Conn
	counts      map[string]int
	reports     []Report
}

// Options are those of [Open].
type Options struct {
	// Executable is cisave's own file.
	Executable string
	Command    []string
	IsRunner   func(command []string) bool
	// Settings is passed on as JSON.
	Settings any
	// Messages gets what the inner programs have to say, which a wrapper might take for the runner's own output.
	Messages io.Writer
}

// Open adds the hooks to a process, and starts to listen. The caller must call [Outer.Close].
func Open(process *runner.Process, options Options) (*Outer, error) {
	folder, err := cleanup.NewFolder()
	if err != nil {
		return nil, err
	}
	o := &Outer{folder: folder, messages: options.Messages, counts: map[string]int{}}
	inner := []string{options.Executable, InnerCommand, folder.Path}
	o.Command = withInner(options.Command, inner, options.IsRunner)
	if err := o.listen(inner, process); err != nil {
		folder.Remove()
		return nil, err
	}

	o.serving.Go(func() {
		for {
			connection, err := o.listener.Accept()
			if err != nil {
				return
			}
			o.serving.Go(func() { o.serve(connection, options.Settings) })
		}
	})
	return o, nil
}

func (o *Outer) listen(inner []string, process *runner.Process) (err error) {
	if runtime.GOOS == "windows" || strings.ContainsAny(o.folder.Path, " \t:") {
		return errors.New("hooks need a Unix shell, and a temporary folder without a space or a colon in its path")
	}
	hooked := *process
	if err := install(o.folder.Path, inner, &hooked); err != nil {
		return err
	}
	o.listener, err = net.ListenUnix("unix", socketIn(o.folder.Path))
	if err != nil {
		return err
	}
	*process = hooked
	return nil
}

func (o *Outer) serve(connection net.Conn, settings any) {
	defer func() { _ = connection.Close() }()
	decoder := json.NewDecoder(connection)
	var greeting Greeting
	if decoder.Decode(&greeting) != nil {
		return
	}
	o.lock.Lock()
	o.connections = append(o.connections, connection)
	answer := Answer[any]{Settings: settings, Earlier: o.counts[greeting.Key]}
	o.counts[greeting.Key]++
	// One that ends without a report may have left out anything.
	place := len(o.reports)
	o.reports = append(o.reports, Report{LeavesOut: true})
	o.lock.Unlock()

	for err := json.NewEncoder(connection).Encode(answer); err == nil; {
		var next packet
		err = decoder.Decode(&next)
		o.lock.Lock()
		_, _ = io.WriteString(o.messages, next.Message) // The tests go on if nobody reads the messages.
		if next.Report != nil {
			o.reports[place] = *next.Report
		}
		o.lock.Unlock()
	}
}

// Close removes the hooks, and returns a report for each runner that was reached.
func (o *Outer) Close() []Report {
	_ = o.listener.Close() // Nothing is lost with it.
	o.lock.Lock()
	for _, connection := range o.connections {
		_ = connection.SetDeadline(time.Now().Add(reportGrace)) // It may have ended already.
	}
	o.lock.Unlock()
	o.serving.Wait()
	o.folder.Remove()
	return o.reports
}

// Inner is the side of the cisave that a hook has started. What is written to it, the outer one prints.
type Inner struct {
	connection net.Conn
	encoder    *json.Encoder
}

// Greet connects to the cisave whose hooks are in a folder. The caller must call [Inner.Close].
func Greet[Settings any](folder string, greeting Greeting) (*Inner, Answer[Settings], error) {
	var answer Answer[Settings]
	connection, err := net.DialUnix("unix", nil, socketIn(folder))
	if err != nil {
		return nil, answer, err
	}
	inner := &Inner{connection: connection, encoder: json.NewEncoder(connection)}
	err = inner.encoder.Encode(greeting)
	if err == nil {
		err = json.NewDecoder(connection).Decode(&answer)
	}
	if err != nil {
		return nil, answer, errors.Join(err, connection.Close())
	}
	return inner, answer, nil
}

func (i *Inner) Write(message []byte) (int, error) {
	return len(message), i.encoder.Encode(packet{Message: string(message)})
}

// Close ends the conversation. Without the report, the outer run counts as a partial one.
func (i *Inner) Close(report Report) {
	_ = i.encoder.Encode(packet{Report: &report})
	_ = i.connection.Close()
}

func socketIn(folder string) *net.UnixAddr {
	return &net.UnixAddr{Net: "unix", Name: filepath.Join(folder, socketName)}
}
