//go:build unix

package cleanup

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
)

// NewFolder makes a folder, which the caller must remove. If this process dies first, a watchdog removes it.
// If the watchdog is killed too, the next process that makes a folder does.
func NewFolder() (*Folder, error) {
	sweepOnce()
	for {
		path, err := os.MkdirTemp("", folderPattern)
		if err != nil {
			return nil, err
		}
		unlock, _ := lock(path, syscall.LOCK_EX) // Where locks do not work, no sweep can take one either.
		// Another process may have swept the folder away before it was locked.
		if _, err := os.Stat(path); err != nil {
			unlock()
			continue
		}
		// A runner that is being killed may still be writing, which the second try allows for.
		dismiss := watch(`rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }`, path)
		release := func() {
			dismiss()
			unlock()
		}
		return &Folder{Path: path, release: release}, nil
	}
}

var sweepOnce = sync.OnceFunc(sweep)

// sweep removes the folders whose makers have died, and so lost their locks.
func sweep() {
	names, _ := fs.Glob(os.DirFS(os.TempDir()), folderPattern) // The pattern is well formed.
	for _, name := range names {
		path := filepath.Join(os.TempDir(), name)
		unlock, locked := lock(path, syscall.LOCK_EX|syscall.LOCK_NB)
		if locked {
			_ = os.RemoveAll(path)
		}
		unlock()
	}
}

func lock(folder string, how int) (unlock func(), locked bool) {
	file, err := os.OpenFile(folder, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return func() {}, false
	}
	err = syscall.Flock(int(file.Fd()), how)
	return func() { _ = file.Close() }, err == nil
}

// KillIfOrphaned kills a process, or for a negative ID its group, if this process dies before it calls dismiss.
func KillIfOrphaned(id int) (dismiss func()) {
	return watch(`kill -s KILL -- "$1"`, strconv.Itoa(id))
}

// watch starts a shell that runs a script if its input ends without a line, which happens when this process dies.
// No handler of our own could do that, since SIGKILL cannot be caught. Without a shell, there is no watchdog.
func watch(script, argument string) (dismiss func()) {
	//nolint:noctx // The watchdog must outlive every context.
	shell := exec.Command("/bin/sh", "-c", "read -r line || { "+script+"; }", "cisave-watchdog", argument)
	// CI services kill a job's processes by their group, or by a variable that they all inherit.
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	shell.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	input, err := shell.StdinPipe()
	if err != nil || shell.Start() != nil {
		return func() {}
	}
	return sync.OnceFunc(func() {
		fmt.Fprintln(input)
		_ = shell.Wait()
	})
}
