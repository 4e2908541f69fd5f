// Package ci has the commands of cisave, the program that pipelines call. They parse flags and print results, and
// leave the work to packages job and history.
//
// Start reading at [Command], and then at run.go. The program must start fast, so it links no Parquet or training code.
package ci

import (
	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
)

// Command returns the root command.
func Command(env cli.Env) *cobra.Command {
	historyCommands := cli.Group("history", "Copy, join and trim stores of runs",
		exportCommand(env),
		mergeCommand(env),
		pruneCommand(env),
		sendCommand(env),
	)
	root := cli.Group("cisave", "Run only the builds and tests that a change needs",
		tryCommand(env),
		runCommand(env),
		decideCommand(env),
		listCommand(env),
		recordCommand(env),
		explainCommand(env),
		culpritCommand(env),
		statusCommand(env),
		doctorCommand(env),
		historyCommands,
		scoreCommand(env),
		wrappedCommand(env),
	)
	root.Version = cli.Version()
	return root
}
