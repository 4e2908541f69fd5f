package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// Require marks flags as required. It panics if the command lacks one of them.
func Require(cmd *cobra.Command, flags ...string) {
	for _, flag := range flags {
		if err := cmd.MarkFlagRequired(flag); err != nil {
			panic("cli: " + err.Error())
		}
	}
}

// CheckShare refuses a flag's value unless it is between 0 and 1. It refuses NaN too.
func CheckShare(flag string, value float64) error {
	if value >= 0 && value <= 1 {
		return nil
	}
	return Usagef("--%s is %v; it must be between 0 and 1", flag, value)
}

// Choice defines a flag that takes one of a few words, and lists them after its usage. *value is its default.
func Choice[T ~string](cmd *cobra.Command, value *T, name, usage string, allowed ...T) {
	flag := &choice[T]{value: value, allowed: allowed}
	cmd.Flags().Var(flag, name, usage+": "+flag.list())
	complete := cobra.FixedCompletions(flag.words(), cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc(name, complete) // It fails only for a flag that is missing, or has one.
}

// choice implements pflag.Value.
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

func (c *choice[T]) list() string { return strings.Join(c.words(), ", ") }

func (c *choice[T]) words() []string {
	words := make([]string, len(c.allowed))
	for i, word := range c.allowed {
		words[i] = string(word)
	}
	return words
}
