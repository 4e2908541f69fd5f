// Package cli holds what the programs share: their link to the process, their exit codes and their common flags.
//
// Start reading at [Run]. Each program's commands are in a subpackage, and its main function only calls [Main].
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

// Env is the process as a command sees it, so that tests can run one in their own process.
type Env struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Variables holds NAME=VALUE pairs.
	Variables []string
	Now       func() time.Time
	// Executable is the program's own file. It is empty in a test's process.
	Executable string
}

// Getenv returns a variable's last value, or "" if it is not set.
func (e Env) Getenv(name string) string {
	for _, variable := range slices.Backward(e.Variables) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}

// Program builds a program's root command.
type Program func(Env) *cobra.Command

// Main runs a program in the real process, and exits.
func Main(program Program) {
	env := Env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Variables: os.Environ(), Now: time.Now}
	env.Executable, _ = os.Executable() // Only a run through a wrapper needs it.
	os.Exit(Run(context.Background(), program, env, os.Args[1:]...))
}

// Run runs a program, prints its error if it has one, and returns its exit code.
func Run(ctx context.Context, program Program, env Env, args ...string) int {
	root := program(env)
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.SetOut(env.Stdout)
	root.SetErr(env.Stderr)
	// With a nil slice, cobra would read the real process's arguments.
	root.SetArgs(append([]string{}, args...))

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return ExitOK
	}
	if code, ok := errors.AsType[Exit](err); ok {
		return int(code)
	}

	fmt.Fprintf(env.Stderr, "%s: %v\n", root.Name(), err)
	if errors.As(err, &failure{}) {
		return ExitFailed
	}
	fmt.Fprintf(env.Stderr, "See '%s --help'.\n", cmd.CommandPath())
	return ExitUsage
}

// Group returns a command that only holds others. By itself it prints its help.
func Group(use, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	group.AddCommand(commands...)
	return group
}

// Interruptible returns a context that ends on an interrupt, for work that
// has something to save or clean up. Other work is simply killed.
func Interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
}

// Version returns the version that the go command stamped into the program.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
