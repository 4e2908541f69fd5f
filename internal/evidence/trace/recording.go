package trace

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Recording is what a plug-in has seen in one process. It names code by lines, since it has not parsed the files.
type Recording struct {
	// Home is as in an [Installation].
	Home string `json:"installation"`
	// Problem, unless empty, says why the recording is not complete.
	Problem string         `json:"problem"`
	Nodes   []RecordedNode `json:"nodes"`
	// Opened holds the files that the process is known to have opened, whether they are inputs or not.
	Opened []string `json:"opened"`
	// Periods holds the times in which other processes may have been at work for it.
	Periods []Period `json:"periods"`
	Traits
}

// RecordedNode is a [Node] whose sets hold places in its own recording.
type RecordedNode struct {
	Key
	// Uses holds 32-bit numbers, in the machine's byte order.
	Uses    []byte  `json:"uses"`
	Callers []ID    `json:"callers"`
	After   []ID    `json:"after"`
	Passed  bool    `json:"passed"`
	Seconds float32 `json:"seconds"`
	// Positions is for the two kinds that name it.
	Positions []Position `json:"-"`
}

// Position is a place in a file of code. Lines count from one, and columns from zero.
type Position struct{ Line, Column int }

// A recording has these kinds in place of [Code]. The name of each but the last is a line's number.
const (
	// EnteredFunction and EnteredLambda start on that line.
	EnteredFunction Kind = "function"
	EnteredLambda   Kind = "lambda"
	// RunningStatement is the statement on that line, while its file is loaded.
	RunningStatement Kind = "statement"
	// StartedScript is a file that was started as a program.
	StartedScript Kind = "script"
)

// These kinds are for code that was compiled from its file before it ran, and that a source map leads back to it.
const (
	// EnteredPositions is a compiled function. Its positions are those that its own code came from.
	EnteredPositions Kind = "positions"
	// UnmappedFunctions has all the positions of a map. It stands for the functions that hold none of them,
	// of which nobody can tell whether they were entered.
	UnmappedFunctions Kind = "unmapped"
)

// LibraryVariable is a recording's kind for a [Variable] that only a library has read.
const LibraryVariable Kind = "setting"

func (n RecordedNode) uses() []ID {
	const size = 4
	ids := make([]ID, len(n.Uses)/size)
	for i := range ids {
		ids[i] = ID(binary.NativeEndian.Uint32(n.Uses[i*size:]))
	}
	return ids
}

// line is zero if the plug-in did not know it.
func (n RecordedNode) line() int {
	line, _ := strconv.Atoi(n.Name)
	return line
}

// SourcePaths returns the files of code that the process has loaded.
func (r Recording) SourcePaths() []string {
	var paths []string
	for _, node := range r.Nodes {
		if node.Kind == Load {
			paths = append(paths, node.Path)
		}
	}
	return paths
}

// Period is a start and an end, in seconds since 1970.
type Period [2]float64

// PeriodOf returns the period between two moments.
func PeriodOf(start, end time.Time) Period { return Period{secondsOf(start), secondsOf(end)} }

func secondsOf(moment time.Time) float64 { return float64(moment.UnixMicro()) / 1e6 }

// Holds reports whether an event that was noticed at a moment may have happened in the period.
func (p Period) Holds(noticed time.Time) bool {
	const longestDelay = 0.05
	seconds := secondsOf(noticed)
	return p[0] <= seconds && seconds <= p[1]+longestDelay
}

// DiffersInEachRun reports whether a variable describes one run or one machine. Libraries read such variables for
// their reports and their temporary files, and every test would always run if that counted.
func DiffersInEachRun(name string) bool {
	prefixes := []string{
		"GITHUB_", "RUNNER_", "ACTIONS_", "CI_", "GITLAB_", "CIRCLE_", "BUILDKITE_", "BUILD_", "SYSTEM_", "AGENT_",
		"TRAVIS_", "JENKINS_", "SSH_", "XDG_", "COV_CORE_", "COVERAGE_", "PYTEST_", "CISAVE",
		"npm_", "JEST_WORKER_", "VITEST_", "TINYPOOL_", "NODE_CHANNEL_", "MAKE", "MFLAGS",
	}
	names := []string{
		"HOME", "HOSTNAME", "USER", "LOGNAME", "PWD", "OLDPWD", "TMPDIR", "TEMP", "TMP", "SHLVL", "_",
		"INVOCATION_ID", "JOURNAL_STREAM", "SYSTEMD_EXEC_PID", "INIT_CWD", "GOTMPDIR",
	}
	hasPrefix := slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	return hasPrefix || slices.Contains(names, name)
}
