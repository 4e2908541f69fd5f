package lab

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// unrecordedFlags are left out of a command line. --seed always stands at its start, a study adds --rq itself, and the
// others have no bearing on the results.
var unrecordedFlags = []string{"seed", "rq", "out", "format", "temporal", "queue"}

// commandLine returns a line for a shell that repeats a run of `eval` or `study`.
// It has DATA and DIR in place of the folders, so that the results are the same wherever they are made.
func commandLine(cmd *cobra.Command) string {
	words := []string{cmd.CommandPath(), "DATA", "--out", "DIR", "--seed", cmd.Flag("seed").Value.String()}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if slices.Contains(unrecordedFlags, flag.Name) {
			return
		}
		for _, value := range flagValues(cmd.Flags(), flag) {
			words = append(words, flagWord(flag, value))
		}
	})
	return strings.Join(words, " ")
}

// flagValues returns a value for each time that a flag must be given.
func flagValues(flags *pflag.FlagSet, flag *pflag.Flag) []string {
	list, isList := flag.Value.(pflag.SliceValue)
	if !isList {
		return []string{flag.Value.String()}
	}
	items := list.GetSlice()
	if flag.Value.Type() == "stringArray" { // Such a flag is repeated, and a comma is part of its value.
		return items
	}
	if flag.Value.Type() == "float64Slice" {
		numbers, _ := flags.GetFloat64Slice(flag.Name) // This fails only for a flag of another type.
		for i, number := range numbers {
			items[i] = fmt.Sprint(number) // The library's own text has trailing zeros.
		}
	}
	return []string{strings.Join(items, ",")}
}

var needsNoQuotes = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// flagWord returns a flag with one value, quoted for a POSIX shell if need be.
func flagWord(flag *pflag.Flag, value string) string {
	name := "--" + flag.Name
	switch {
	case value != "" && value == flag.NoOptDefVal:
		return name
	case needsNoQuotes.MatchString(value):
		return name + "=" + value
	default:
		return name + "='" + strings.ReplaceAll(value, "'", `'\''`) + "'"
	}
}
