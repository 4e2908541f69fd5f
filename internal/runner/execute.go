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

const (
	shell = "/bin/sh"
	// outputGrace limits the wait for a command's output to end. A daemon that it leaves behind may hold that open.
	outputGrace = 5 * time.Second
	// signalExitBase plus a signal's number is the exit code that a shell gives for a command that the signal ended.
	signalExitBase = 128
)

// forwardedSignals are passed on to the command.
var forwardedSignals = []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT}

// Output runs a command that only gives information, and returns its standard output. The user sees none of it.
func (p Process) Output(ctx context.Context, command []string) ([]byte, error) {
	return p.Filter(ctx, command, nil)
}

// Filter is like Output, for a command that reads some input.
func (p Process) Filter(ctx context.Context, command []string, input []byte) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	if err := p.capture(ctx, command, input, &stdout, &stderr); err != nil {
		return nil, fmt.Errorf("%s: %w: %.200q", filepath.Base(command[0]), err, stderr.String())
	}
	return stdout.Bytes(), nil
}

// Messages is like Output, but returns what the command has printed on both streams, however it has ended.
func (p Process) Messages(ctx context.Context, command []string) string {
	var printed bytes.Buffer
	_ = p.capture(ctx, command, nil, &printed, &printed)
	return printed.String()
}

func (p Process) capture(ctx context.Context, command []string, input []byte, stdout, stderr *bytes.Buffer) error {
	aimWatchdog, dismissWatchdog := killIfOrphaned()
	defer dismissWatchdog()
	cmd, err := p.start(ctx, command, func(cmd *exec.Cmd) {
		cmd.Stdin = bytes.NewReader(input)
		cmd.Stdout = stdout
		cmd.Stderr = stderr
	})
	if err != nil {
		return err
	}
	aimWatchdog(cmd)
	return cmd.Wait()
}

// execute runs a command on the process's streams, passes signals on to it, and returns its exit code as a shell would.
func (p Process) execute(ctx context.Context, command []string) (code int, cancelled bool, err error) {
	signals := catchSignals()
	defer signal.Stop(signals)

	aimWatchdog, dismissWatchdog := killIfOrphaned()
	defer dismissWatchdog()
	cmd, err := p.start(ctx, command, p.attach)
	if err != nil {
		return 0, false, err
	}
	aimWatchdog(cmd)

	received, err := waitAndForward(cmd, signals)
	if err != nil {
		return 0, false, err
	}
	cancelled = received != 0 || ctx.Err() != nil
	return exitCode(cmd.ProcessState, received), cancelled, nil
}

// attach gives a command the process's streams, and makes the end of its context kill its children too.
func (p Process) attach(cmd *exec.Cmd) {
	cmd.Stdin = p.Stdin
	cmd.Stdout = p.Stdout
	cmd.Stderr = p.Stderr
	cmd.Cancel = func() error {
		forward(cmd, syscall.SIGKILL)
		return cmd.Process.Kill()
	}
}

// start starts a command as a shell would. It calls configure just before.
func (p Process) start(ctx context.Context, command []string, configure func(*exec.Cmd)) (*exec.Cmd, error) {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	// Go refuses a program that it has found through a relative folder in PATH, but a shell does not.
	if errors.Is(cmd.Err, exec.ErrDot) {
		cmd.Err = nil
	}
	cmd.Dir = p.Dir
	// With a nil slice, the command would inherit cisave's own variables.
	cmd.Env = append([]string{}, p.Variables...)
	cmd.WaitDelay = outputGrace
	isolate(cmd)
	configure(cmd)

	err := cmd.Start()
	isScriptWithoutShebang := errors.Is(err, syscall.ENOEXEC)
	if isScriptWithoutShebang && command[0] != shell {
		return p.start(ctx, slices.Concat([]string{shell, cmd.Path}, command[1:]), configure)
	}
	return cmd, err
}

// catchSignals returns a channel of the signals to pass on. The caller must give it to signal.Stop.
func catchSignals() chan os.Signal {
	signals := make(chan os.Signal, len(forwardedSignals))
	for _, sig := range forwardedSignals {
		// The command must go on ignoring what cisave was started to ignore, as under nohup.
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	return signals
}

// waitAndForward passes signals on to a command until it ends, and returns the last one, or zero if none came.
// It fails only if it cannot learn how the command ended.
func waitAndForward(cmd *exec.Cmd, signals <-chan os.Signal) (received syscall.Signal, err error) {
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()

	for {
		select {
		case sig := <-signals:
			received, _ = sig.(syscall.Signal)
			forward(cmd, received)
		case err := <-ended:
			if cmd.ProcessState == nil {
				return 0, err
			}
			// A terminal signals both processes at once, so the command may end before its signal is taken here.
			if len(signals) > 0 {
				received, _ = (<-signals).(syscall.Signal)
			}
			return received, nil
		}
	}
}

// exitCode returns the code of a command that has ended. received is the signal that cisave has received, or zero.
func exitCode(state *os.ProcessState, received syscall.Signal) int {
	status, _ := state.Sys().(syscall.WaitStatus)
	switch {
	case status.Signaled():
		return signalExitBase + int(status.Signal())
	case received != 0 && state.ExitCode() == 0:
		// A runner that handles the signal and exits cleanly has still not passed.
		return signalExitBase + int(received)
	default:
		return state.ExitCode()
	}
}
