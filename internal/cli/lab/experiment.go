package lab

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/cli"
)

// What eval and study have in common.

const defaultTarget = 0.95

func conditionFlags(cmd *cobra.Command, c *replay.Conditions) {
	flags := cmd.Flags()
	flags.Float64Var(&c.Team.Engineers, "engineers", 0, "how many wait on a missed failure (default: measured for Herzig15, and 1 for Theo)")
	flags.Float64Var(&c.Team.DelayHours, "delay-hours", 0, "how long they wait (default: measured for Herzig15, and 1 for Theo)")
	flags.BoolVar(&c.AwaitFinish, "await-finish", false, "learn a whole build's outcome only once it has finished, as a pipeline does")
	seedFlag(cmd, &c.Seed)
}

func checkFolds(folds int) error {
	if folds < 2 {
		return cli.Usagef("--folds is %d; it must be at least 2", folds)
	}
	return nil
}

func checkTeam(team features.Team) error {
	if !(min(team.Engineers, team.DelayHours) >= 0) || math.IsInf(team.Engineers+team.DelayHours, 0) {
		return cli.Usagef("--engineers and --delay-hours must be positive numbers")
	}
	return nil
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// commandLine returns the command with the flags that bear on its figures. It names no folder of results, so those are the same anywhere.
func commandLine(cmd *cobra.Command) string {
	line := fmt.Sprintf("%s DATA --out DIR --seed %s", cmd.CommandPath(), cmd.Flag("seed").Value)
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if slices.Contains([]string{"out", "format", "seed", "rq", "temporal", "queue"}, flag.Name) {
			return
		}
		values := []string{flag.Value.String()}
		if flag.Value.Type() == "float64Slice" { // Its own text keeps only six decimals.
			numbers, _ := cmd.Flags().GetFloat64Slice(flag.Name)
			values[0] = strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ",")
		} else if list, isList := flag.Value.(pflag.SliceValue); isList && flag.Value.Type() == "stringArray" {
			values = list.GetSlice()
		} else if isList {
			values[0] = strings.Join(list.GetSlice(), ",")
		}
		for _, value := range values {
			line += " --" + flag.Name
			switch {
			case value == flag.NoOptDefVal && value != "":
			case plainWord.MatchString(value):
				line += "=" + value
			default:
				line += "='" + strings.ReplaceAll(value, "'", `'\''`) + "'"
			}
		}
	})
	return line
}
