package runner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// start starts a command as a shell would, after setUp has had its say.
func (p Process) start(ctx context.Context, command []string, setUp func(*exec.Cmd)) (*exec.Cmd, error) {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	if errors.Is(cmd.Err, exec.ErrDot) { // The user's PATH has a relative folder.
		cmd.Err = nil
	}
	cmd.Dir = p.Dir
	cmd.Env = append([]string{}, p.Variables...)
	// A daemon that the command leaves behind may hold its output open.
	cmd.WaitDelay = 5 * time.Second
	setUp(cmd)
	err := cmd.Start()
	if errors.Is(err, syscall.ENOEXEC) && command[0] != "/bin/sh" { // It is a script without a #! line.
		return p.start(ctx, slices.Concat([]string{"/bin/sh", cmd.Path}, command[1:]), setUp)
	}
	return cmd, err
}

// ask runs a command that only gives information, and returns its output.
func (p Process) ask(ctx context.Context, command []string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd, err := p.start(ctx, command, func(cmd *exec.Cmd) {
		cmd.Stdout = &stdout
		cmd.Stderr = &stderr
		isolate(cmd)
	})
	if err == nil {
		defer killIfOrphaned(cmd)()
		err = cmd.Wait()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %.200q", filepath.Base(command[0]), err, stderr.String())
	}
	return stdout.Bytes(), nil
}

// execute runs one command, passes signals on to it, and returns its exit code as a shell would.
func (s *Session) execute(ctx context.Context, command []string) (code int, cancelled bool, err error) {
	signals := make(chan os.Signal, 4)
	for _, sig := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		// The command must go on ignoring what cisave was started to ignore, as under nohup.
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	defer signal.Stop(signals)

	cmd, err := s.start(ctx, command, func(cmd *exec.Cmd) {
		cmd.Stdin = s.Stdin
		cmd.Stdout = s.Stdout
		cmd.Stderr = s.Stderr
		isolate(cmd)
		cmd.Cancel = func() error {
			forward(cmd, syscall.SIGKILL)
			return cmd.Process.Kill()
		}
	})
	if err != nil {
		return 0, false, err
	}
	defer killIfOrphaned(cmd)()
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()

	var received syscall.Signal
	for {
		select {
		case sig := <-signals:
			received, _ = sig.(syscall.Signal)
			forward(cmd, received)
		case err := <-ended:
			if cmd.ProcessState == nil {
				return 0, false, err
			}
			if len(signals) > 0 { // A terminal signals both processes at once.
				received, _ = (<-signals).(syscall.Signal)
			}
			return exitCode(cmd.ProcessState, received), received != 0 || ctx.Err() != nil, nil
		}
	}
}

// exitCode takes the signal that cisave has received, or zero.
func exitCode(state *os.ProcessState, received syscall.Signal) int {
	const signalled = 128
	status, _ := state.Sys().(syscall.WaitStatus)
	switch {
	case status.Signaled():
		return signalled + int(status.Signal())
	case received != 0 && state.ExitCode() == 0: // A runner that stops politely has still not passed.
		return signalled + int(received)
	default:
		return state.ExitCode()
	}
}
