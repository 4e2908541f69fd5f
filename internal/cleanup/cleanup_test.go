//go:build unix

package cleanup

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cisave/cisave/internal/testenv"
)

// victimVariable holds the ID of a process. With it, the test binary guards that process and a new folder, prints the
// folder's path, and exits without cleaning up.
const victimVariable = "CISAVE_TEST_VICTIM"

func TestMain(m *testing.M) {
	victim, err := strconv.Atoi(os.Getenv(victimVariable))
	if err != nil {
		os.Exit(m.Run())
	}

	folder, err := NewFolder()
	if err != nil {
		panic(err)
	}
	aim, _ := KillIfOrphaned()
	aim(victim)
	fmt.Println(folder.Path)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// startWaiting starts a process that ends successfully when its input is closed.
func startWaiting(t *testing.T) (process *exec.Cmd, input io.Closer) {
	process = exec.CommandContext(t.Context(), "cat")
	input = testenv.Must(process.StdinPipe())(t)
	testenv.Check(t, process.Start())
	return process, input
}

func TestWatchdogsCleanUpAfterAProcessThatDies(t *testing.T) {
	victim, _ := startWaiting(t)
	owner := exec.CommandContext(t.Context(), os.Args[0])
	owner.Env = []string{"TMPDIR=" + t.TempDir(), victimVariable + "=" + strconv.Itoa(victim.Process.Pid)}
	folder := strings.TrimSpace(string(testenv.Must(owner.Output())(t)))

	_ = victim.Wait()
	if status := victim.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != syscall.SIGKILL {
		t.Errorf("the guarded process ended with %v", victim.ProcessState)
	}
	for deadline := time.Now().Add(time.Minute); exists(folder); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s is still there", folder)
		}
	}
}

func TestADismissedWatchdogDoesNothing(t *testing.T) {
	process, input := startWaiting(t)
	aim, dismiss := KillIfOrphaned()
	aim(process.Process.Pid)
	dismiss()

	testenv.Check(t, input.Close())
	if err := process.Wait(); err != nil {
		t.Errorf("the process ended with %v", err)
	}
}

func TestOnlyAbandonedFoldersAreRemoved(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	inUse := testenv.Must(NewFolder())(t)
	abandoned := filepath.Join(temp, "cisave-tmp-1")
	testenv.Check(t, os.Mkdir(abandoned, 0o700))
	unrelated := filepath.Join(temp, "other")
	testenv.Check(t, os.Mkdir(unrelated, 0o700))

	removeAbandoned()
	for path, want := range map[string]bool{inUse.Path: true, abandoned: false, unrelated: true} {
		if exists(path) != want {
			t.Errorf("%s: exists is %v, want %v", path, !want, want)
		}
	}

	inUse.Remove()
	if exists(inUse.Path) {
		t.Error("Remove has left the folder")
	}
}
