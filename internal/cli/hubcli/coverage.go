package hubcli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/component"
)

type coverageCommand struct {
	env      cli.Env
	hub      hubFlag
	source   string
	user     string
	revision string
	strip    string
}

func newCoverageCommand(env cli.Env) *cobra.Command {
	c := &coverageCommand{env: env}
	cmd := &cobra.Command{
		Use:   "coverage PROVIDER FILE... --user COMPONENT --source REPOSITORY",
		Short: "Upload which lines of a provider each of your tests runs",
		Long: `Each file is a Go cover profile or LCOV. A test is named by LCOV's TN line, or else
after its file. The upload replaces your earlier one, so give all of the tests.`,
		Args: cobra.MinimumNArgs(2),
		RunE: cli.Action(c.run),
	}
	c.hub.addTo(cmd)
	cmd.Flags().StringVar(&c.source, "source", "", "the provider's git repository")
	cmd.Flags().StringVar(&c.user, "user", "", "the component whose tests these are")
	cmd.Flags().StringVar(&c.revision, "revision", "HEAD", "the provider's version that they ran on")
	cmd.Flags().StringVar(&c.strip, "strip", "",
		"the start of the provider's paths in the files (default: its Go module's path, or its folder)")
	cli.Require(cmd, "user")
	return cmd
}

func (c *coverageCommand) run(ctx context.Context, args []string) error {
	if c.source == "" {
		return errNoSource
	}
	provider, err := c.hub.provider(c.env, args[0])
	if err != nil {
		return err
	}

	uploaded, err := component.UploadCoverage(ctx, provider, component.Measurement{
		User:       c.user,
		Source:     c.source,
		Revision:   c.revision,
		Files:      args[1:],
		PathPrefix: c.strip,
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(c.env.Stdout, "stored the coverage of %s at %.12s by %s; tests: %d, files: %d\n",
		provider.Name, uploaded.Commit, c.user, len(uploaded.Tests), len(uploaded.Measured))
	return nil
}
