// Package cli holds what the programs share: their link to the process, their
// exit codes and their common flags.
package cli

import (
	"context"
	"encoding/json"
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

// Env is the process as a command sees it, so that tests can run one in process.
type Env struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Variables holds NAME=VALUE pairs.
	Variables []string
	Now       func() time.Time
}

// Getenv returns a variable's last value.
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

// Main runs a program and exits.
func Main(program Program) {
	os.Exit(Run(context.Background(), program, Env{os.Stdin, os.Stdout, os.Stderr, os.Environ(), time.Now}, os.Args[1:]...))
}

// The exit codes.
const (
	ExitOK     = 0
	ExitFailed = 1
	ExitUsage  = 2
)

// Run runs a program and returns its exit code.
func Run(ctx context.Context, program Program, env Env, args ...string) int {
	root := program(env)
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.CompletionOptions.DisableDefaultCmd = true
	root.SetOut(env.Stdout)
	root.SetErr(env.Stderr)
	root.SetArgs(append([]string{}, args...))
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return ExitOK
	}
	if code, passedOn := errors.AsType[Exit](err); passedOn {
		return int(code)
	}
	fmt.Fprintf(env.Stderr, "%s: %v\n", root.Name(), err)
	if errors.As(err, &failure{}) {
		return ExitFailed
	}
	fmt.Fprintf(env.Stderr, "See '%s --help'.\n", cmd.CommandPath())
	return ExitUsage
}

// failure is an error in doing the work. Any other is one of usage.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// Exit is an error that ends the program with a code and without a word.
type Exit int

func (e Exit) Error() string { return fmt.Sprint("exit status ", int(e)) }

type usageError struct{ error }

// Usagef returns an error in how a command was called.
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Action adapts a command's work for cobra's RunE.
func Action(work func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		err := work(cmd.Context(), args)
		if err == nil || errors.As(err, &usageError{}) {
			return err
		}
		return failure{err}
	}
}

// Interruptible returns a context that ends on an interrupt, for work that
// has something to save or clean up. Other work is simply killed.
func Interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
}

// Group returns a command that only holds others.
func Group(use, short string, commands ...*cobra.Command) *cobra.Command {
	group := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	group.AddCommand(commands...)
	return group
}

// Version returns the version that the go command stamped into the program.
func Version() string {
	if info, found := debug.ReadBuildInfo(); found && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// Require marks flags as required.
func Require(cmd *cobra.Command, flags ...string) {
	for _, flag := range flags {
		if err := cmd.MarkFlagRequired(flag); err != nil {
			panic("cli: " + err.Error())
		}
	}
}

// Notef writes a message for people to stderr.
func (e Env) Notef(format string, args ...any) { fmt.Fprintf(e.Stderr, format+"\n", args...) }

// Choice defines a flag that takes one of a few words. *value is its default.
func Choice[T ~string](cmd *cobra.Command, value *T, name, usage string, allowed ...T) {
	flag := &choice[T]{value, allowed}
	cmd.Flags().Var(flag, name, usage+": "+flag.list())
}

type choice[T ~string] struct {
	value   *T
	allowed []T
}

func (c *choice[T]) String() string { return string(*c.value) }
func (c *choice[T]) Type() string   { return "string" }

func (c *choice[T]) Set(text string) error {
	if !slices.Contains(c.allowed, T(text)) {
		return errors.New("choose from " + c.list())
	}
	*c.value = T(text)
	return nil
}

func (c *choice[T]) list() string {
	words := make([]string, len(c.allowed))
	for i, word := range c.allowed {
		words[i] = string(word)
	}
	return strings.Join(words, ", ")
}

// Format is the value of --format.
type Format string

// The formats.
const (
	Text   Format = "text"
	JSON   Format = "json"
	GitHub Format = "github"
)

// FormatFlag defines --format.
func FormatFlag(cmd *cobra.Command, format *Format, more ...Format) {
	*format = Text
	Choice(cmd, format, "format", "what to print", append([]Format{Text, JSON}, more...)...)
}

// Print writes a result to stdout, as JSON or through text.
func Print[T any](env Env, format Format, result T, text func(io.Writer, T)) error {
	var out strings.Builder
	if format == JSON {
		encoder := json.NewEncoder(&out)
		encoder.SetIndent("", "  ")
		if err := encoder.Encode(result); err != nil {
			return err
		}
	} else {
		text(&out, result)
	}
	_, err := io.WriteString(env.Stdout, out.String())
	return err
}

// CheckShare refuses a flag's value unless it is between 0 and 1.
func CheckShare(flag string, value float64) error {
	if !(value >= 0 && value <= 1) {
		return Usagef("--%s is %v; it must be between 0 and 1", flag, value)
	}
	return nil
}
