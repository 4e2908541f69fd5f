// Package ci wires the commands of cisave, the program that pipelines call.
// It must start fast, so it links no Parquet or training code.
package ci

import (
	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
)

// Command returns the root command.
func Command(env cli.Env) *cobra.Command {
	return cli.Group("cisave", "Decide whether a CI build can be skipped", decideCommand(env), scoreCommand(env))
}
