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

// A worker must be the same executable as the command that it serves, so the tests' own stands in for cisave-lab.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "worker" {
		cli.Main(Command)
	}
	m.Run()
}

// cluster returns the flags for a queue of its own on the tests' server.
func cluster(t *testing.T) []string {
	t.Helper()
	skipIfShort(t)
	return []string{"--temporal", testenv.Variable(t, "CISAVE_TEMPORAL", "the address of `temporal server start-dev`"), "--queue", rand.Text()}
}

// startWorker returns once the worker waits for tasks. heard gets each later line that it writes.
func startWorker(t *testing.T, program string, flags []string, heard func(line string, worker *os.Process)) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, append([]string{"worker", "--tasks", "1"}, flags...)...)
	cmd.Dir = t.TempDir()
	lines := bufio.NewScanner(testenv.Must(cmd.StderrPipe())(t))
	testenv.Check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	if !lines.Scan() || !strings.HasPrefix(lines.Text(), "waiting for tasks") {
		t.Fatalf("the worker says %q", lines.Text())
	}
	go func() {
		for lines.Scan() {
			heard(lines.Text(), cmd.Process)
		}
	}()
}

func TestTemporalGivesTheSameBytesThoughAWorkerIsKilled(t *testing.T) {
	flags := cluster(t)
	self := testenv.Must(os.Executable())(t)
	local, corpus := importedDataset(t, 4, 60)
	lab.OK(t, "import", "tests", corpus.Tests[0], corpus.Tests[1], "--out", local)
	spread := t.TempDir()
	testenv.Check(t, os.CopyFS(spread, os.DirFS(local)))

	var killed, retried atomic.Bool
	for range 2 {
		startWorker(t, self, flags, func(line string, worker *os.Process) {
			if strings.Contains(line, "cross-validated") && strings.HasSuffix(line, "started, attempt 1") && killed.CompareAndSwap(false, true) {
				_ = worker.Kill()
			} else if strings.HasSuffix(line, "attempt 2") {
				retried.Store(true)
			}
		})
	}
	run := func(dir string, flags ...string) (printed string) {
		t.Chdir(dir) // The workers are elsewhere, so no path may stay relative.
		for _, args := range [][]string{
			{"mine", ".", "--repos", corpus.Repos},
			{"eval", ".", "--out", "embedded", "--model", "default"},
			{"study", ".", "--out", "study", "--folds", "2", "--rq", "1,2,3,4,5,6,7"},
			{"eval", ".", "--out", "cross-validated", "--no-guards"},
		} {
			printed += lab.OK(t, append(args, flags...)...).Stdout
		}
		testenv.Check(t, os.RemoveAll(filepath.Join("study", "cache")))
		return printed
	}
	if want, got := run(local), run(spread, flags...); got != want || !retried.Load() {
		t.Errorf("a task was retried: %t; in process it prints:\n%s\nand through Temporal:\n%s", retried.Load(), want, got)
	}
	want := contents(t, local)
	got := contents(t, spread)
	for path := range want {
		if want[path] != got[path] || len(want) != len(got) {
			t.Errorf("%s differs, or is one of %d files against %d", path, len(want), len(got))
		}
	}
}

func TestTemporalRefusesAWorkerOfAnotherBuild(t *testing.T) {
	flags := cluster(t)
	other := filepath.Join(t.TempDir(), "other")
	testenv.Check(t, os.WriteFile(other, []byte(readFile(t, testenv.Must(os.Executable())(t))+"x"), 0o700))
	startWorker(t, other, flags, func(string, *os.Process) {})
	data, _ := importedDataset(t, 2, 20)
	out := t.TempDir()
	lab.Fails(t, cli.ExitFailed, "on a worker: it runs another build", append([]string{"eval", data, "--out", out}, flags...)...)
	if left := contents(t, out); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}
