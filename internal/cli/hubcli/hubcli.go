// Package hubcli holds the commands of cisave-hub. They parse flags and print; the work is done in the packages
// under internal/hub and internal/component.
//
// Start with [Command]. Each command is in the file of its name, as a struct that holds its flags, a function that
// describes it to cobra, and a run method. The commands that work on the hub's database share database.go, and those
// that talk to a running hub share client.go.
package hubcli

import (
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
)

// Command returns the program.
func Command(env cli.Env) *cobra.Command {
	root := cli.Group("cisave-hub", "Share build history, test results and built environments",
		// These work on the database.
		newServeCommand(env),
		newTokenCommand(env),
		newProjectCommand(env),
		newPruneCommand(env),

		// These talk to a running hub.
		newTestCommand(env),
		newCoverageCommand(env),
		newAffectedCommand(env),
		newUsersCommand(env),

		// These need only files.
		newPlanCommand(env),
		newSimulateCommand(env),
		newLayerCommand(env),
	)
	root.Version = cli.Version()
	return root
}

// newTable returns a writer that aligns the columns between tabs. The caller must flush it.
func newTable(out io.Writer) *tabwriter.Writer {
	const padding = 2
	return tabwriter.NewWriter(out, 0, 0, padding, ' ', 0)
}
