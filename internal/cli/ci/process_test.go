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
	"github.com/cisave/cisave/internal/job/jobtest"
	"github.com/cisave/cisave/internal/testenv"
)

// These tests need real processes, so the test program doubles as cisave.
func TestMain(m *testing.M) {
	// The watchdog that puts a checkout back passes no variable on.
	if os.Getenv("BE_CISAVE") != "" || slices.Contains(os.Args, "--restore") {
		cli.Main(Command)
	}
	// `list` has no command, and asks the pytest on the PATH what is installed.
	if python := os.Getenv("CISAVE_PYTHON"); python != "" {
		if err := os.Setenv("PATH", filepath.Dir(python)+string(os.PathListSeparator)+os.Getenv("PATH")); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// process returns cisave as a process of its own, which a shell starts after it has run the line setUp.
func (s sandbox) process(setUp string, args ...string) *exec.Cmd {
	program := testenv.Must(os.Executable())(s.t)
	shellArgs := append([]string{"-c", setUp + `; exec "$0" "$@"`, program}, args...)
	cmd := exec.CommandContext(s.t.Context(), "sh", shellArgs...)
	// As in CI, it leads a process group and has no terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Dir = s.Dir
	cmd.Env = append(s.Environment(), "BE_CISAVE=1", "GORACE=atexit_sleep_ms=0")
	return cmd
}

// noSetUp is the line of shell that does nothing.
const noSetUp = ":"

// startUntilReady starts a process, and returns its output once the first line of that has been read.
func startUntilReady(t *testing.T, cmd *exec.Cmd) io.Reader {
	t.Helper()
	stdout := bufio.NewReader(testenv.Must(cmd.StdoutPipe())(t))
	testenv.Check(t, cmd.Start())
	testenv.Must(stdout.ReadString('\n'))(t)
	return stdout
}

// expectSuites checks that the store is sound, through a copy, and holds a run of each suite.
func (s sandbox) expectSuites(acknowledged ...string) {
	s.t.Helper()
	copied := filepath.Join(s.t.TempDir(), "copy.db")
	s.do("history export", copied)
	status := s.do("status", "--history", copied).Stdout
	for _, suite := range acknowledged {
		if !strings.Contains(status, "suite: "+suite+"\n") {
			s.t.Errorf("the run of %s was lost", suite)
		}
	}
}

// bigReport writes a report whose names are scattered, so that it does not compress away.
func bigReport(t *testing.T, tests int) string {
	const scatter = 0x9e3779b97f4a7c15
	var text strings.Builder
	for i := range tests {
		fmt.Fprintf(&text, `<testcase name="%x" time="0.%d"/>`, uint64(i)*scatter, i)
	}
	return testenv.WriteFile(t, "report.xml", "<testsuite>"+text.String()+"</testsuite>")
}

func TestTwentyWritersLoseNothing(t *testing.T) {
	newStore := filepath.Join(t.TempDir(), "new #1?", ".cisave")
	s := newSandbox(t, jobtest.NewShop(t)).with("CISAVE_HISTORY=" + newStore)
	var suites []string
	var writers sync.WaitGroup
	for i := range 20 {
		suite := fmt.Sprint("writer ", i)
		suites = append(suites, suite)
		writers.Go(func() {
			writer := s.process(noSetUp, "record", "--status=passed", "--full", "--suite", suite)
			if out, err := writer.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	writers.Wait()
	s.expectSuites(suites...)
}

func TestAWriterKilledInMidWriteLosesNothing(t *testing.T) {
	s := newTestedShop(t)
	report := bigReport(t, 5000)
	journal := filepath.Join(s.Variables["CISAVE_HISTORY"], "history.db-journal")
	// The journal exists only while a transaction is writing, or after its writer was killed.
	hasJournal := func() bool {
		_, err := os.Stat(journal)
		return err == nil
	}

	var acknowledged []string
	hits := 0
	for round := 0; hits < 5 && round < 100; round++ {
		victim := fmt.Sprint("victim ", round)
		writer := s.process(noSetUp, "record", "--status=passed", "--suite", victim, report)
		ended := make(chan error, 1)
		testenv.Check(t, writer.Start())
		go func() { ended <- writer.Wait() }()
		for len(ended) == 0 {
			if hasJournal() {
				time.Sleep(time.Duration(round%5) * 100 * time.Microsecond)
				_ = writer.Process.Kill() // It may have won the race.
			}
		}
		if err := <-ended; err == nil {
			acknowledged = append(acknowledged, victim)
		} else if hasJournal() {
			hits++
		}

		survivor := fmt.Sprint("survivor ", round)
		s.record("--status=passed", "--suite", survivor)
		acknowledged = append(acknowledged, survivor)
	}
	s.expectSuites(acknowledged...)
	if hits == 0 {
		t.Error("no writer was killed inside a transaction")
	}
}

// A limit on file size fails a write part of the way through, as a full disk does.
func TestAFullDiskLosesNothing(t *testing.T) {
	s := newTestedShop(t)
	report := bigReport(t, 3000)
	var acknowledged []string
	refused := 0
	for i := range 10 {
		suite := fmt.Sprint("writer ", i)
		writer := s.process("ulimit -f 200", "record", "--status=passed", "--suite", suite, report)
		out, err := writer.CombinedOutput()
		if err == nil {
			acknowledged = append(acknowledged, suite)
			continue
		}
		refused++
		if !strings.Contains(string(out), "history.db") {
			t.Errorf("%v: %s", err, out)
		}
	}
	s.expectSuites(acknowledged...)
	if len(acknowledged) == 0 || refused == 0 {
		t.Errorf("%d runs were acknowledged, and %d refused", len(acknowledged), refused)
	}
}

func TestASignalReachesTheRunnersChildrenAndCancelsTheRun(t *testing.T) {
	s := newTestedShop(t)
	// The runner stops politely, and its child would hold the pipe open for ever.
	const script = `trap 'echo stopping; exit 0' TERM; sh -c 'echo ready; exec sleep 1000' & wait`
	cmd := s.process(noSetUp, "run", "--", "sh", "-c", script)
	stdout := startUntilReady(t, cmd)
	testenv.Check(t, cmd.Process.Signal(syscall.SIGTERM))

	rest := testenv.Must(io.ReadAll(stdout))(t)
	err := cmd.Wait()
	if err == nil || cmd.ProcessState.ExitCode() != 143 || string(rest) != "stopping\n" {
		t.Errorf("got %v after %q", err, rest)
	}
	if run := s.lastRecord().Run; run.Status != history.Cancelled {
		t.Errorf("recorded %+v", run)
	}
}

func TestAPlanRedirectedIntoTheCheckoutIsNoChange(t *testing.T) {
	s := newTestedShop(t)
	s.Commit("Docs", jobtest.Docs)
	testenv.Check(t, s.process("exec > plan.json", "decide", "--technique=abdalkareem19", "--format=json").Run())
	result := s.do("run", "--plan", filepath.Join(s.Dir, "plan.json"), "--", "false")
	if !strings.Contains(result.Stderr, "nothing ran") {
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
	s := newTestedShop(t).with("TMPDIR=" + temp)
	// It has the name of a runner with a plug-in, so that cisave makes a folder for it.
	pytest := filepath.Join(t.TempDir(), "pytest")
	const script = `#!/bin/sh
		trap 'echo' TERM
		sh -c 'trap "" TERM; echo ready; exec sleep 1000' &
		wait; wait`
	testenv.Check(t, os.WriteFile(pytest, []byte(script), 0o700))
	cmd := s.process(noSetUp, "run", "--", pytest)
	stdout := startUntilReady(t, cmd)
	isEmpty := func() bool { return len(testenv.Must(os.ReadDir(temp))(t)) == 0 }
	if isEmpty() {
		t.Fatal("cisave has made no folder")
	}

	// A CI service asks first. The answer shows that cisave has finished starting the command.
	testenv.Check(t, cmd.Process.Signal(syscall.SIGTERM))
	testenv.Must(stdout.Read(make([]byte, 1)))(t)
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
	s := newTestedShop(t).with("TMPDIR=" + temp)
	for _, name := range []string{"cisave-tmp-abandoned", "cisave-tmp-held", "cisave-work"} {
		testenv.Check(t, os.Mkdir(filepath.Join(temp, name), 0o700))
	}
	file := testenv.Must(os.Open(filepath.Join(temp, "cisave-tmp-held")))(t)
	defer file.Close()
	testenv.Check(t, syscall.Flock(int(file.Fd()), syscall.LOCK_EX))

	testenv.Check(t, s.process(noSetUp, "decide").Run())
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
	s := newTestedShop(t)
	noise := "<system-out>" + strings.Repeat("x", 140<<20) + "</system-out>"
	noisy := testenv.WriteFile(t, "noisy.xml", "<testsuite><testcase name='a'>"+noise+"</testcase></testsuite>")
	for report, want := range map[string]int{bigReport(t, tests): tests, noisy: 1} {
		cmd := s.process("ulimit -d 600000", "run", "--report", report, "--", "touch", report)
		output, err := cmd.CombinedOutput()
		if err != nil || s.lastRecord().Results.Tests != want {
			t.Errorf("got %v: %.1000s", err, output)
		}
	}
}

func TestACommandStartsWhereverAShellWouldStartIt(t *testing.T) {
	s := newTestedShop(t)
	s.Write(files{"bin/check": "echo ran"})
	testenv.Check(t, os.Chmod(filepath.Join(s.Dir, "bin", "check"), 0o700))
	// The script has no #! line, and the entry in PATH is a relative one.
	output, err := s.process("PATH=./bin:$PATH", "run", "--select=all", "--", "check").Output()
	if err != nil || string(output) != "ran\n" {
		t.Errorf("got %q and %v", output, err)
	}
}

func TestAHangUpThatIsIgnoredStaysIgnored(t *testing.T) {
	s := newTestedShop(t)
	cmd := s.process("trap '' HUP", "run", "--", "sh", "-c", "kill -HUP $PPID $$; echo lived")
	if output, err := cmd.Output(); err != nil || string(output) != "lived\n" {
		t.Errorf("got %q and %v", output, err)
	}
}

func TestARunOutlivesTheReaderOfItsMessages(t *testing.T) {
	s := newTestedShop(t)
	reader, writer, err := os.Pipe()
	testenv.Check(t, err)
	testenv.Check(t, reader.Close())
	cmd := s.process(noSetUp, "run", "--", "true")
	cmd.Stderr = writer
	testenv.Check(t, cmd.Run())
	testenv.Check(t, writer.Close())
}
