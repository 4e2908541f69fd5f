//go:build unix

package ci

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/testenv"
)

// These tests need real processes, so the test program doubles as cisave.
func TestMain(m *testing.M) {
	if os.Getenv("BE_CISAVE") != "" {
		cli.Main(Command)
	}
	m.Run()
}

// process returns cisave as a process, after a line of shell.
func (j ciJob) process(setUp string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(j.t.Context(), "sh", append([]string{"-c", setUp + `; exec "$0" "$@"`, testenv.Must(os.Executable())(j.t)}, args...)...)
	// As in CI, it leads a process group and has no terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Dir = j.Dir
	cmd.Env = append(j.Environment(), "BE_CISAVE=1", "GORACE=atexit_sleep_ms=0")
	return cmd
}

// expectSuites checks that the store is sound, through a copy, and holds a run of each suite.
func (j ciJob) expectSuites(acknowledged ...string) {
	j.t.Helper()
	copied := filepath.Join(j.t.TempDir(), "copy.db")
	j.do("history export", copied)
	status := j.do("status", "--history", copied).Stdout
	for _, suite := range acknowledged {
		if !strings.Contains(status, "suite: "+suite+"\n") {
			j.t.Errorf("the run of %s was lost", suite)
		}
	}
}

func bigReport(t *testing.T, tests int) string {
	var text strings.Builder
	for i := range tests {
		fmt.Fprintf(&text, `<testcase name="%x" time="0.%d"/>`, uint64(i)*0x9e3779b97f4a7c15, i)
	}
	return testenv.WriteFile(t, "report.xml", "<testsuite>"+text.String()+"</testsuite>")
}

func TestTwentyWritersLoseNothing(t *testing.T) {
	j := ciJob{cisave.With("CISAVE_HISTORY=" + filepath.Join(t.TempDir(), "new #1?", ".cisave")), topic(t), t}
	var suites []string
	var writers sync.WaitGroup
	for i := range 20 {
		suite := fmt.Sprint("writer ", i)
		suites = append(suites, suite)
		writers.Go(func() {
			if out, err := j.process(":", "record", "--status=passed", "--full", "--suite", suite).CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	writers.Wait()
	j.expectSuites(suites...)
}

func TestAWriterKilledInMidWriteLosesNothing(t *testing.T) {
	j := tested(t, cisave)
	report := bigReport(t, 5000)
	journal := filepath.Join(j.Variables["CISAVE_HISTORY"], "history.db-journal")
	var acknowledged []string
	hits := 0
	for round := 0; hits < 5 && round < 100; round++ {
		writer := j.process(":", "record", "--status=passed", "--suite", fmt.Sprint("victim ", round), report)
		ended := make(chan error, 1)
		testenv.Check(t, writer.Start())
		go func() { ended <- writer.Wait() }()
		// The journal exists only while a transaction is writing.
		for len(ended) == 0 {
			if _, err := os.Stat(journal); err == nil {
				time.Sleep(time.Duration(round%5) * 100 * time.Microsecond)
				_ = writer.Process.Kill() // It may have won the race.
			}
		}
		if err := <-ended; err == nil {
			acknowledged = append(acknowledged, fmt.Sprint("victim ", round))
		} else if _, err := os.Stat(journal); err == nil {
			hits++
		}
		acknowledged = append(acknowledged, fmt.Sprint("survivor ", round))
		j.record("--status=passed", "--suite", acknowledged[len(acknowledged)-1])
	}
	j.expectSuites(acknowledged...)
	if hits == 0 {
		t.Error("no writer was killed inside a transaction")
	}
}

// A limit on file size fails a write part of the way through, as a full disk does.
func TestAFullDiskLosesNothing(t *testing.T) {
	j := tested(t, cisave)
	report := bigReport(t, 3000)
	var acknowledged []string
	refused := 0
	for i := range 10 {
		suite := fmt.Sprint("writer ", i)
		if out, err := j.process("ulimit -f 200", "record", "--status=passed", "--suite", suite, report).CombinedOutput(); err == nil {
			acknowledged = append(acknowledged, suite)
		} else if refused++; !strings.Contains(string(out), "history.db") {
			t.Errorf("%v: %s", err, out)
		}
	}
	j.expectSuites(acknowledged...)
	if len(acknowledged) == 0 || refused == 0 {
		t.Errorf("%d runs were acknowledged, and %d refused", len(acknowledged), refused)
	}
}

func TestASignalReachesTheRunnersChildrenAndCancelsTheRun(t *testing.T) {
	j := tested(t, cisave)
	// The runner stops politely, and its child would hold the pipe open for ever.
	cmd := j.process(":", "run", "--", "sh", "-c", `trap 'echo stopping; exit 0' TERM; sh -c 'echo ready; exec sleep 1000' & wait`)
	stdout := bufio.NewReader(testenv.Must(cmd.StdoutPipe())(t))
	testenv.Check(t, cmd.Start())
	testenv.Must(stdout.ReadString('\n'))(t)
	testenv.Check(t, cmd.Process.Signal(syscall.SIGTERM))
	rest := testenv.Must(io.ReadAll(stdout))(t)
	if err := cmd.Wait(); err == nil || cmd.ProcessState.ExitCode() != 143 || string(rest) != "stopping\n" || j.lastRecord().Status != history.Cancelled {
		t.Errorf("got %v after %q, and recorded %+v", err, rest, j.lastRecord().Run)
	}
}

func TestAPlanRedirectedIntoTheCheckoutIsNoChange(t *testing.T) {
	j := tested(t, cisave)
	j.Commit("Docs", docs)
	testenv.Check(t, j.process("exec > plan.json", "decide", "--technique=abdalkareem19", "--format=json").Run())
	if result := j.do("run", "--plan", filepath.Join(j.Dir, "plan.json"), "--", "false"); !strings.Contains(result.Stderr, "nothing to run") {
		t.Errorf("got %+v", result)
	}
}

// await polls, since nothing tells a process when one that is not its child has ended.
func await(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for tries := 0; !happened(); tries++ {
		if tries == 6000 {
			t.Fatalf("%s did not happen", what)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func TestAKilledJobLeavesNoTestAndNoFolderBehind(t *testing.T) {
	temp := t.TempDir()
	j := tested(t, cisave).with("TMPDIR=" + temp)
	// It has the name of a runner with a plug-in, so that cisave makes a folder for it.
	pytest := filepath.Join(t.TempDir(), "pytest")
	testenv.Check(t, os.WriteFile(pytest, []byte("#!/bin/sh\nsh -c 'echo ready; exec sleep 1000' & wait"), 0o700))
	cmd := j.process(":", "run", "--", pytest)
	stdout := bufio.NewReader(testenv.Must(cmd.StdoutPipe())(t))
	testenv.Check(t, cmd.Start())
	testenv.Must(stdout.ReadString('\n'))(t)
	isEmpty := func() bool { return len(testenv.Must(os.ReadDir(temp))(t)) == 0 }
	if isEmpty() {
		t.Fatal("cisave has made no folder")
	}

	testenv.Check(t, syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL))
	var ended atomic.Bool
	go func() {
		_, _ = io.Copy(io.Discard, stdout) // The pipe ends only when every process that holds it has.
		ended.Store(true)
	}()
	await(t, "the end of the tests", ended.Load)
	await(t, "the folder's removal", isEmpty)
	if cmd.Wait() == nil {
		t.Error("cisave was not killed")
	}
}

func TestAFolderThatNoLiveProcessHoldsIsSweptAway(t *testing.T) {
	temp := t.TempDir()
	j := tested(t, cisave).with("TMPDIR=" + temp)
	for _, name := range []string{"cisave-tmp-abandoned", "cisave-tmp-held", "cisave-work"} {
		testenv.Check(t, os.Mkdir(filepath.Join(temp, name), 0o700))
	}
	file := testenv.Must(os.Open(filepath.Join(temp, "cisave-tmp-held")))(t)
	defer file.Close()
	testenv.Check(t, syscall.Flock(int(file.Fd()), syscall.LOCK_EX))

	testenv.Check(t, j.process(":", "decide").Run())
	left := testenv.Must(fs.Glob(os.DirFS(temp), "*"))(t)
	if !slices.Equal(left, []string{"cisave-tmp-held", "cisave-work"}) {
		t.Errorf("these are left: %q", left)
	}
}

func TestALargeReportIsRecordedInLittleMemory(t *testing.T) {
	if testing.Short() || runtime.GOOS != "linux" {
		t.Skip("needs Linux's limit on a process's data, within which the race detector cannot start")
	}
	const tests = 400_000
	j := tested(t, cisave)
	noisy := "<testsuite><testcase name='a'><system-out>" + strings.Repeat("x", 140<<20) + "</system-out></testcase></testsuite>"
	for report, want := range map[string]int{bigReport(t, tests): tests, testenv.WriteFile(t, "noisy.xml", noisy): 1} {
		output, err := j.process("ulimit -d 600000", "run", "--report", report, "--", "touch", report).CombinedOutput()
		if err != nil || j.lastRecord().Results.Tests != want {
			t.Errorf("got %v: %.1000s", err, output)
		}
	}
}

func TestACommandStartsWhereverAShellWouldStartIt(t *testing.T) {
	j := tested(t, cisave)
	j.Write(files{"bin/check": "echo ran"})
	testenv.Check(t, os.Chmod(filepath.Join(j.Dir, "bin", "check"), 0o700))
	// The script has no #! line, and the entry in PATH is a relative one.
	output, err := j.process("PATH=./bin:$PATH", "run", "--select=all", "--", "check").Output()
	if err != nil || string(output) != "ran\n" {
		t.Errorf("got %q and %v", output, err)
	}
}

func TestAHangUpThatIsIgnoredStaysIgnored(t *testing.T) {
	j := tested(t, cisave)
	cmd := j.process("trap '' HUP", "run", "--", "sh", "-c", "kill -HUP $PPID $$; echo lived")
	if output, err := cmd.Output(); err != nil || string(output) != "lived\n" {
		t.Errorf("got %q and %v", output, err)
	}
}

func TestARunOutlivesTheReaderOfItsMessages(t *testing.T) {
	j := tested(t, cisave)
	reader, writer, err := os.Pipe()
	testenv.Check(t, err)
	testenv.Check(t, reader.Close())
	cmd := j.process(":", "run", "--", "true")
	cmd.Stderr = writer
	testenv.Check(t, cmd.Run())
	testenv.Check(t, writer.Close())
}
