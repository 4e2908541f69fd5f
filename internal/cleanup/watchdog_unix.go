//go:build unix

package cleanup

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
)

// KillIfOrphaned kills a process, or for a negative ID its group, if this process dies before it calls dismiss.
func KillIfOrphaned(id int) (dismiss func()) {
	return startWatchdog(`kill -s KILL -- "$1"`, strconv.Itoa(id))
}

// startWatchdog starts a shell that runs a script, with an argument as $1, if this process dies before it calls
// dismiss. A signal handler could not do that, since SIGKILL cannot be caught. Without a shell, there is no watchdog.
//
// The shell waits for a line on its input. dismiss writes one, and the death of this process ends the input without.
func startWatchdog(script, argument string) (dismiss func()) {
	program := "read -r line || { " + script + "; }"
	// The watchdog must outlive every context.
	shell := exec.CommandContext(context.Background(), "/bin/sh", "-c", program, "cisave-watchdog", argument)
	// CI services kill a job's processes by their group, or by a variable that they all inherit.
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	shell.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}

	input, err := shell.StdinPipe()
	if err != nil {
		return func() {}
	}
	if err := shell.Start(); err != nil {
		return func() {}
	}
	return sync.OnceFunc(func() {
		fmt.Fprintln(input)
		_ = shell.Wait()
	})
}
