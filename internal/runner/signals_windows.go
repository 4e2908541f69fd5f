package runner

import (
	"os/exec"
	"syscall"
)

// These have nothing to do: Windows sends a console's events to every
// process on it, and CI services there end a job's whole tree of processes.

func isolate(*exec.Cmd)                 {}
func forward(*exec.Cmd, syscall.Signal) {}

func killIfOrphaned() (aim func(*exec.Cmd), dismiss func()) { return func(*exec.Cmd) {}, func() {} }
