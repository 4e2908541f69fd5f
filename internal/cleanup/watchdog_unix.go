//go:build unix

package cleanup

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// KillIfOrphaned kills the process that aim is told of, or for a negative ID its group, if this process dies before it
// calls dismiss. It is called before that process starts, since the watchdog takes a while to start too.
func KillIfOrphaned() (aim func(id int), dismiss func()) {
	input, dismiss := startWatchdog(`read -r id && [ "$id" ] && { read -r line || kill -s KILL -- "$id"; }`)
	return func(id int) { fmt.Fprintln(input, id) }, dismiss
}

// startWatchdog starts a shell program that cleans up if this process dies before it calls dismiss.
// A signal handler could not do that, since SIGKILL cannot be caught. Without a shell, there is no watchdog.
//
// The program waits for a line on its input. dismiss writes one, and the death of this process ends the input without.
func startWatchdog(program string, arguments ...string) (_ io.Writer, dismiss func()) {
	arguments = append([]string{"-c", program, "cisave-watchdog"}, arguments...)
	// The watchdog must outlive every context.
	shell := exec.CommandContext(context.Background(), "/bin/sh", arguments...)
	// CI services kill a job's processes by their group, or by a variable that they all inherit.
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	shell.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}

	input, err := shell.StdinPipe()
	if err != nil {
		return io.Discard, func() {}
	}
	if err := shell.Start(); err != nil {
		return io.Discard, func() {}
	}
	return input, sync.OnceFunc(func() {
		fmt.Fprintln(input)
		_ = shell.Wait()
	})
}

// RunIfOrphaned runs a command if this process dies before it calls dismiss.
// It first waits a second, in which other watchdogs kill the processes that this one has started.
func RunIfOrphaned(command ...string) (dismiss func()) {
	const program = `read -r line || { sleep 1; HOME=$1; export HOME; shift; exec "$@"; }`
	_, dismiss = startWatchdog(program, append([]string{os.Getenv("HOME")}, command...)...)
	return dismiss
}
