//go:build unix

package runner

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/term"

	"github.com/cisave/cisave/internal/cleanup"
)

// forwarder prepares a command, and returns a function that signals it and its
// children. A signal to a process that has just ended is no fault.
func forwarder(cmd *exec.Cmd) func(syscall.Signal) {
	if stdin, isFile := cmd.Stdin.(*os.File); isFile && term.IsTerminal(int(stdin.Fd())) {
		// In a group of its own, a debugger could not read the terminal. In this
		// one, the runner gets Ctrl-C by itself, and a second would cut short its clean-up.
		return func(sig syscall.Signal) {
			if sig != syscall.SIGINT && sig != syscall.SIGQUIT {
				_ = cmd.Process.Signal(sig)
			}
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return func(sig syscall.Signal) { _ = syscall.Kill(-cmd.Process.Pid, sig) }
}

// killIfOrphaned ends a command that has started if cisave is killed, until the function that it returns is called.
// Whoever kills a job's process group cannot reach a command that is in a group of its own.
func killIfOrphaned(cmd *exec.Cmd) (dismiss func()) {
	if cmd.SysProcAttr != nil && cmd.SysProcAttr.Setpgid {
		return cleanup.KillIfOrphaned(-cmd.Process.Pid)
	}
	return cleanup.KillIfOrphaned(cmd.Process.Pid)
}
