package runner

import (
	"context"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// execute runs one command, passes signals on to it, and returns its exit code as a shell would.
func (s *Session) execute(ctx context.Context, command []string) (code int, cancelled bool, err error) {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = s.Dir, s.Stdin, s.Stdout, s.Stderr
	cmd.Env = append([]string{}, s.Variables...)
	// A daemon that a test leaves behind may hold the output open.
	cmd.WaitDelay = 5 * time.Second
	forward := forwarder(cmd)
	cmd.Cancel = func() error {
		forward(syscall.SIGKILL)
		return cmd.Process.Kill()
	}

	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer signal.Stop(signals)
	if err := cmd.Start(); err != nil {
		return 0, false, err
	}
	defer killIfOrphaned(cmd)()
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()

	const signalled = 128
	var received syscall.Signal
	for {
		select {
		case sig := <-signals:
			received, _ = sig.(syscall.Signal)
			forward(received)
		case err := <-ended:
			if cmd.ProcessState == nil {
				return 0, false, err
			}
			if len(signals) > 0 { // A terminal signals both processes at once.
				received, _ = (<-signals).(syscall.Signal)
			}
			status, _ := cmd.ProcessState.Sys().(syscall.WaitStatus)
			switch code = cmd.ProcessState.ExitCode(); {
			case status.Signaled():
				code = signalled + int(status.Signal())
			case received != 0 && code == 0: // A runner that stops politely has still not passed.
				code = signalled + int(received)
			}
			return code, received != 0 || ctx.Err() != nil, nil
		}
	}
}
