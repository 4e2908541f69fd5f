//go:build unix

package runner

import (
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/cisave/cisave/internal/cleanup"
)

// inForeground reports whether this process has a terminal, and gets what is typed there.
func inForeground() bool {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	defer func() { _ = terminal.Close() }()

	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}

// isolate gives a command a process group of its own, so that a signal can reach its children too.
// At a terminal it stays in cisave's group, since a debugger or a prompt in another could not use the terminal.
func isolate(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: !inForeground()}
}

// signalTarget returns the ID by which to signal a command that has started. The ID of a group is negative.
func signalTarget(cmd *exec.Cmd) int {
	if cmd.SysProcAttr.Setpgid {
		return -cmd.Process.Pid
	}
	return cmd.Process.Pid
}

// forward passes a signal on to a command. It does nothing if the command has just ended.
func forward(cmd *exec.Cmd, sig syscall.Signal) {
	// In cisave's group the command gets Ctrl-C by itself, and a second one would cut short its clean-up.
	isTyped := sig == syscall.SIGINT || sig == syscall.SIGQUIT
	if cmd.SysProcAttr.Setpgid || !isTyped {
		_ = syscall.Kill(signalTarget(cmd), sig)
	}
}

// killIfOrphaned ends the command that aim is told of if cisave is killed, until dismiss is called.
// Whoever kills a job's process group cannot reach a command that is in a group of its own.
func killIfOrphaned() (aim func(*exec.Cmd), dismiss func()) {
	aimAt, dismiss := cleanup.KillIfOrphaned()
	return func(cmd *exec.Cmd) { aimAt(signalTarget(cmd)) }, dismiss
}
