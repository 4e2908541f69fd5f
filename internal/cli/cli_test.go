package cli_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/cli/clitest"
)

// programThatReturns has one command, "work", which prints a number unless it is to return an error.
func programThatReturns(err error) clitest.Runner {
	program := func(env cli.Env) *cobra.Command {
		var format cli.Format
		work := func(context.Context, []string) error {
			if err != nil {
				return err
			}
			return cli.Print(env, format, []int{7}, func(out io.Writer, numbers []int) { fmt.Fprintln(out, numbers) })
		}
		cmd := &cobra.Command{Use: "work", RunE: cli.Action(work)}
		cli.FormatFlag(cmd, &format)
		return cli.Group("tool", "A tool", cmd)
	}
	return clitest.Runner{Program: program}
}

func TestEachKindOfErrorHasItsExitCode(t *testing.T) {
	const seeHelp = "See 'tool work --help'.\n"
	const badFormat = `tool: invalid argument "xml" for "--format" flag: choose from text, json` + "\n"
	for _, c := range []struct {
		err    error
		format string
		want   clitest.Result
	}{
		{nil, "text", clitest.Result{Stdout: "[7]\n"}},
		{nil, "json", clitest.Result{Stdout: "[\n  7\n]\n"}},
		{nil, "xml", clitest.Result{Stderr: badFormat + seeHelp, Code: cli.ExitUsage}},
		{errors.New("broken"), "text", clitest.Result{Stderr: "tool: broken\n", Code: cli.ExitFailed}},
		{cli.Usagef("wrong"), "text", clitest.Result{Stderr: "tool: wrong\n" + seeHelp, Code: cli.ExitUsage}},
		{cli.Exit(9), "text", clitest.Result{Code: 9}},
	} {
		if got := programThatReturns(c.err).Run(t, "work", "--format", c.format); got != c.want {
			t.Errorf("%v as %s gives %+v, want %+v", c.err, c.format, got, c.want)
		}
	}
}

func TestTheLastValueOfAVariableCounts(t *testing.T) {
	env := cli.Env{Variables: []string{"A=1", "A=2", "AB=3"}}
	if env.Getenv("A") != "2" || env.Getenv("B") != "" {
		t.Errorf("A is %q, and B is %q", env.Getenv("A"), env.Getenv("B"))
	}
}

func TestTextForALogHoldsNoCommand(t *testing.T) {
	const want = `a ::error:: [2J #\x23[group]é`
	if got := cli.ForLog("a\n::error::\x1b[2J ##[group]é"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
