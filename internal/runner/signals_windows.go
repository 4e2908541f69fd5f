package runner

import (
	"os/exec"
	"syscall"
)

// forwarder has nothing to do: Windows sends a console's events to every process on it.
func forwarder(*exec.Cmd) func(syscall.Signal) { return func(syscall.Signal) {} }
