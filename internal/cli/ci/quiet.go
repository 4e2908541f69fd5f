package ci

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
)

func quietFlag(cmd *cobra.Command, quiet *bool) {
	cmd.Flags().BoolVarP(quiet, "quiet", "q", false, "write nothing to stderr but errors, such as a run that is not recorded")
}

// notesOf returns the environment in which to write the messages that --quiet drops.
func notesOf(env cli.Env, quiet bool) cli.Env {
	if quiet {
		env.Stderr = io.Discard
	}
	return env
}
