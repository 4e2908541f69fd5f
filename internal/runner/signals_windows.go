package runner

import (
	"os/exec"
	"syscall"
)

// forwarder has nothing to do: Windows sends a console's events to every process on it.
func forwarder(*exec.Cmd) func(syscall.Signal) { return func(syscall.Signal) {} }

// killIfOrphaned has nothing to do: CI services on Windows end a job's whole tree of processes.
func killIfOrphaned(*exec.Cmd) (dismiss func()) { return func() {} }
