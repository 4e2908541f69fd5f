package lab

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/history/convert"
	"github.com/cisave/cisave/internal/lab/importing"
)

// historyImport is the command `import history`.
type historyImport struct {
	importFlags
	env     cli.Env
	options importing.HistoryOptions
}

func importHistoryCommand(env cli.Env) *cobra.Command {
	c := &historyImport{env: env}
	cmd := &cobra.Command{
		Use:   "history STORE... --project NAME --out DATA",
		Short: "Import the full runs that cisave has recorded",
		Long: "The suites of one commit become one build. " +
			"Runs that were reduced have no outcome to learn from, and are left out.",
		Args: cobra.MinimumNArgs(1),
		RunE: cli.Action(c.run),
	}

	c.define(cmd)
	flags := cmd.Flags()
	flags.StringVar(&c.options.Project, "project", "", "the project's name in the dataset")
	flags.StringVar(&c.options.Suite, "suite", "",
		"keep only this suite: its name, or the digits that end its label in cisave status")
	cli.Require(cmd, "out", "project")
	return cmd
}

func (c *historyImport) run(ctx context.Context, stores []string) error {
	report, err := c.importer(c.env).History(ctx, stores, c.options)
	if errors.Is(err, importing.ErrNoBuilds) {
		printHistoryImport(c.env.Stderr, report)
	}
	if err != nil {
		return err
	}
	return cli.Print(c.env, c.format, report, printHistoryImport)
}

func printHistoryImport(out io.Writer, report convert.Counts) {
	fmt.Fprintf(out, "dropped %d reduced builds, %d of uncommitted work, and %d that were seeded\n",
		report.Reduced, report.Uncommitted, report.Seeded)
	fmt.Fprintf(out, "kept %d builds, %d failed, merging %d further suites into them\n",
		report.Builds, report.Failed, report.Merged)
}
