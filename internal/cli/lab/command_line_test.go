package lab

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/testenv"
)

func TestCommandLineRepeatsARun(t *testing.T) {
	for _, c := range []struct {
		command func(cli.Env) *cobra.Command
		flags   []string
		want    string
	}{
		{
			command: evalCommand,
			flags:   strings.Fields("--threshold 0.0123456789 --threshold 0.0000001,0.5"),
			want:    "eval DATA --out DIR --seed 1 --threshold=0.0123456789,1e-07,0.5",
		},
		{
			command: evalCommand,
			flags:   []string{"--out", "results", "--seed", "7", "--no-guards", "--model", "Ann's bundle"},
			want:    `eval DATA --out DIR --seed 7 --model='Ann'\''s bundle' --no-guards`,
		},
		{
			command: studyCommand,
			flags:   strings.Fields("--drop author,files --drop line --rq 3 --no-guards=false"),
			want:    "study DATA --out DIR --seed 1 --drop=author,files --drop=line --no-guards=false",
		},
	} {
		cmd := c.command(cli.Env{})
		testenv.Check(t, cmd.ParseFlags(c.flags))
		if got := commandLine(cmd); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}
