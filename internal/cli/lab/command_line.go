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
		for _, value := range flagValues(flag) {
			words = append(words, flagWord(flag, value))
		}
	})
	return strings.Join(words, " ")
}

// flagValues returns a value for each time that a flag must be given.
func flagValues(flag *pflag.Flag) []string {
	switch value := flag.Value.(type) {
	case exactFloats:
		return []string{value.exactText()}
	case pflag.SliceValue:
		if flag.Value.Type() == "stringArray" { // Such a flag is repeated, and a comma is part of its value.
			return value.GetSlice()
		}
		return []string{strings.Join(value.GetSlice(), ",")}
	default:
		return []string{value.String()}
	}
}

// exactFloats is the value of a flag that takes a list of floats. The library's own gives them back with only six
// decimals, which would not repeat a run.
type exactFloats struct {
	pflag.Value
	numbers *[]float64
}

// floatsFlag adds a flag for a list of floats, which commandLine records exactly.
func floatsFlag(flags *pflag.FlagSet, numbers *[]float64, name, usage string) {
	flags.Float64SliceVar(numbers, name, nil, usage)
	flag := flags.Lookup(name)
	flag.Value = exactFloats{Value: flag.Value, numbers: numbers}
}

func (f exactFloats) exactText() string {
	texts := make([]string, len(*f.numbers))
	for i, number := range *f.numbers {
		texts[i] = fmt.Sprint(number)
	}
	return strings.Join(texts, ",")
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
