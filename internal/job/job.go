package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/job/workspace"
	"github.com/cisave/cisave/internal/runner"
)

// Job is what the user and the process say about the work in hand. Any field but Dir and Now may be zero.
type Job struct {
	// Dir is the folder in which the job works. It may be any folder of the checkout.
	Dir string
	// History is the store's file or folder, or a hub's address. By default it is a folder in the repository's root.
	History string
	// Suite, Branch and PullRequest override what the CI service says.
	Suite, Branch string
	PullRequest   int64
	// Scheduled means that a timer has started the job, whatever the CI service says.
	Scheduled bool

	// Variables is the whole environment, as NAME=VALUE pairs.
	Variables []string
	// Inside, unless nil, means that a wrapper has started the command.
	Inside *Inside
	// Executable is cisave's own file. Without it, no runner is reached through a wrapper.
	Executable string
	Now        func() time.Time
	// The test command gets these streams. If one goes to a new file in the checkout, that is no part of the change.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Log            Log
}

// Inside describes a runner inside a wrapper.
type Inside struct {
	Suite workspace.InnerSuite
	// WhyFull, unless empty, says why the wrapper needs all of the runner's tests to run.
	WhyFull string
	// Variables holds those that the wrapper has given the runner.
	Variables []string
}

// Log receives the messages for people while a job is under way. A nil function drops its messages.
// A message may hold text from the checkout or from a report, which has not been made safe for a terminal.
type Log struct {
	// Note says what cisave does.
	Note func(message string)
	// Detail says more, for those who ask.
	Detail func(message string)
	// Advise says that the way in which a run is recorded makes it less useful.
	Advise func(message string)
	// Warn reports a fault that does not stop the job.
	Warn func(message string)
}

func (l Log) notef(format string, args ...any)   { send(l.Note, fmt.Sprintf(format, args...)) }
func (l Log) detailf(format string, args ...any) { send(l.Detail, fmt.Sprintf(format, args...)) }
func (l Log) advisef(format string, args ...any) { send(l.Advise, fmt.Sprintf(format, args...)) }
func (l Log) warnf(format string, args ...any)   { send(l.Warn, fmt.Sprintf(format, args...)) }

// Verbosity says which messages a log keeps.
type Verbosity int

// The verbosities.
const (
	Quiet Verbosity = iota
	Brief
	Verbose
)

func (l Log) verbosity() Verbosity {
	switch {
	case l.Detail != nil:
		return Verbose
	case l.Note != nil:
		return Brief
	default:
		return Quiet
	}
}

func send(receiver func(string), message string) {
	if receiver != nil {
		receiver(message)
	}
}

// UsageError is a fault in the options or in the configuration. It is the user's to mend, and no cause for doubt.
type UsageError struct{ error }

func usageErrorf(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

func isUsageError(err error) bool { return errors.As(err, &UsageError{}) }

// ErrInterrupted means that the context ended during a decision, whose result therefore cannot be trusted.
var ErrInterrupted = errors.New("interrupted")

// Open returns the job's workspace. command is the test command, or nil if cisave does not run it.
// outputs are the files, or globs, that the job writes, and that are therefore no part of the change.
func (j Job) Open(ctx context.Context, command, outputs []string) (*workspace.Workspace, error) {
	w, err := workspace.Open(ctx, workspace.Options{
		Dir:         j.Dir,
		Getenv:      runner.Process{Variables: j.Variables}.Getenv,
		SuiteName:   j.Suite,
		Branch:      j.Branch,
		PullRequest: j.PullRequest,
		Scheduled:   j.Scheduled,
		Command:     command,
		History:     j.History,
		Outputs:     outputs,
		Streams:     filesBehind(j.Stdout, j.Stderr),
	})
	if errors.As(err, &workspace.ConfigError{}) {
		return nil, UsageError{err}
	}
	if err == nil && j.Inside != nil {
		w.Inner = &j.Inside.Suite
	}
	return w, err
}

func (j Job) commandVariables() []string {
	if j.Inside != nil {
		return j.Inside.Variables
	}
	return j.Variables
}

// filesBehind describes those of the streams that are open files.
func filesBehind(streams ...io.Writer) []fs.FileInfo {
	var files []fs.FileInfo
	for _, stream := range streams {
		file, ok := stream.(*os.File)
		if !ok {
			continue
		}
		if info, err := file.Stat(); err == nil {
			files = append(files, info)
		}
	}
	return files
}

// process says where the job's runner starts. w is nil outside a checkout, and then the job's folder is the root.
func (j Job) process(w *workspace.Workspace) runner.Process {
	dir := workspace.RealPath(j.Dir)
	if w == nil {
		return runner.Process{Root: dir, Dir: dir}
	}
	return runner.Process{Root: workspace.RealPath(w.Repo.Root()), Dir: dir}
}

// commandProcess adds the streams and the variables that the test command gets.
func (j Job) commandProcess(w *workspace.Workspace) runner.Process {
	process := j.process(w)
	process.Stdin = j.Stdin
	process.Stdout = j.Stdout
	process.Stderr = j.Stderr
	// The hub's token stays out of the tests' environment, and so out of their logs.
	process.Variables = slices.DeleteFunc(slices.Clone(j.commandVariables()), func(variable string) bool {
		return strings.HasPrefix(variable, api.TokenVariable+"=")
	})
	return process
}
