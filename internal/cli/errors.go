package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

// The exit codes.
const (
	ExitOK     = 0
	ExitFailed = 1
	ExitUsage  = 2
)

// Exit is an error that ends the program with a code, and prints nothing.
type Exit int

func (e Exit) Error() string { return fmt.Sprint("exit status ", int(e)) }

// usageError marks an error of a command's work as the caller's fault.
type usageError struct{ error }

// Usagef returns an error in how a command was called.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// failure marks an error in doing the work. Any other error, such as one of cobra's own, is one of usage.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// Action adapts a command's work for cobra's RunE.
// The work's error gives ExitFailed, unless it comes from [Usagef] or is an [Exit].
func Action(work func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		err := work(cmd.Context(), args)
		if err == nil || errors.As(err, &usageError{}) {
			return err
		}
		return failure{err}
	}
}
