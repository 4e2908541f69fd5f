package lab

import (
	"bufio"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/testenv"
)

// A worker must be the same executable as the command that it serves, so the test executable stands in for cisave-lab.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "worker" {
		cli.Main(Command)
	}
	m.Run()
}

// newQueueFlags returns the flags for a new queue on the tests' Temporal server.
func newQueueFlags(t *testing.T) []string {
	t.Helper()
	skipIfShort(t)
	address := testenv.Variable(t, "CISAVE_TEMPORAL", "the address of `temporal server start-dev`")
	return []string{"--temporal", address, "--queue", rand.Text()}
}

// startWorker returns once the worker waits for tasks. It passes each later line of the worker's messages to onLine.
func startWorker(t *testing.T, program string, flags []string, onLine func(line string, worker *os.Process)) {
	t.Helper()
	args := append([]string{"worker", "--tasks", "1"}, flags...)
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = t.TempDir()
	stderr := testenv.Must(cmd.StderrPipe())(t)
	testenv.Check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // The end of the test kills the worker, so this always fails.

	lines := bufio.NewScanner(stderr)
	if !lines.Scan() || !strings.HasPrefix(lines.Text(), "waiting for tasks") {
		t.Fatalf("the worker says %q", lines.Text())
	}
	go func() {
		for lines.Scan() {
			onLine(lines.Text(), cmd.Process)
		}
	}()
}

// workerKiller kills the first worker that starts a task of the cross-validation, and notes whether a task is retried.
type workerKiller struct {
	killed, retried atomic.Bool
}

func (k *workerKiller) onLine(line string, worker *os.Process) {
	startsFold := strings.Contains(line, "cross-validated") && strings.HasSuffix(line, "started, attempt 1")
	if startsFold && k.killed.CompareAndSwap(false, true) {
		_ = worker.Kill() // If this fails, no task is retried, and the test says so.
	}
	if strings.HasSuffix(line, "attempt 2") {
		k.retried.Store(true)
	}
}

// runEveryJob runs each command that can use workers, on the dataset in dir, and returns what they print.
func runEveryJob(t *testing.T, dir, repos string, flags []string) string {
	t.Helper()
	// The workers run in other folders, so these relative paths check that the commands make them absolute.
	t.Chdir(dir)
	commands := [][]string{
		{"mine", ".", "--repos", repos},
		{"eval", ".", "--out", "embedded", "--model", "default"},
		{"study", ".", "--out", "study", "--folds", "2", "--rq", "1,2,3,4,5,6,7"},
		{"eval", ".", "--out", "cross-validated", "--no-guards"},
	}
	var printed strings.Builder
	for _, args := range commands {
		printed.WriteString(lab.OK(t, append(args, flags...)...).Stdout)
	}
	testenv.Check(t, os.RemoveAll(filepath.Join("study", "cache")))
	return printed.String()
}

func TestTemporalGivesTheSameBytesThoughAWorkerIsKilled(t *testing.T) {
	flags := newQueueFlags(t)
	self := testenv.Must(os.Executable())(t)
	local, corpus := importedDataset(t, 4, 60)
	lab.OK(t, "import", "tests", corpus.Tests[0], corpus.Tests[1], "--out", local)
	distributed := t.TempDir()
	testenv.Check(t, os.CopyFS(distributed, os.DirFS(local)))

	var killer workerKiller
	startWorker(t, self, flags, killer.onLine)
	startWorker(t, self, flags, killer.onLine)

	wantPrinted := runEveryJob(t, local, corpus.Repos, nil)
	gotPrinted := runEveryJob(t, distributed, corpus.Repos, flags)
	if gotPrinted != wantPrinted {
		t.Errorf("in process it prints:\n%s\nand through Temporal:\n%s", wantPrinted, gotPrinted)
	}
	if !killer.retried.Load() {
		t.Error("no task was retried")
	}

	wantFiles := contents(t, local)
	gotFiles := contents(t, distributed)
	if len(gotFiles) != len(wantFiles) {
		t.Errorf("there are %d files, want %d", len(gotFiles), len(wantFiles))
	}
	for path, want := range wantFiles {
		if gotFiles[path] != want {
			t.Errorf("%s differs", path)
		}
	}
}

func TestTemporalRefusesAWorkerOfAnotherBuild(t *testing.T) {
	flags := newQueueFlags(t)
	self := testenv.Must(os.Executable())(t)
	otherBuild := filepath.Join(t.TempDir(), "other")
	testenv.Check(t, os.WriteFile(otherBuild, []byte(readFile(t, self)+"x"), 0o700))
	startWorker(t, otherBuild, flags, func(string, *os.Process) {})

	data, _ := importedDataset(t, 2, 20)
	out := t.TempDir()
	args := append([]string{"eval", data, "--out", out}, flags...)
	lab.Fails(t, cli.ExitFailed, "on a worker: it runs another build", args...)
	if left := contents(t, out); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}
