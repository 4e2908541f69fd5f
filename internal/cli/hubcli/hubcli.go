// Package hubcli holds the commands of cisave-hub.
package hubcli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/hub"
)

// Command returns the program.
func Command(env cli.Env) *cobra.Command {
	root := cli.Group("cisave-hub", "Share build history, test results and built environments",
		serveCommand(env), projectCommand(env), pruneCommand(env),
		cli.Group("token", "Create, list and revoke a project's tokens", createTokenCommand(env), listTokensCommand(env), revokeTokenCommand(env)),
		planCommand(env), testCommand(env), coverageCommand(env), affectedCommand(env), usersCommand(env), simulateCommand(env),
		cli.Group("layer", "Sign a folder, and capture or apply what changed in it", signCommand(env), captureCommand(env), applyCommand(env)))
	root.Version = cli.Version()
	return root
}

const usualAddress = "127.0.0.1:8470"

// hubFlag names the hub that a command talks to.
type hubFlag string

func (f *hubFlag) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar((*string)(f), "hub", "", "the hub's URL (default: $CISAVE_HUB, or http://"+usualAddress+"); the token is $"+hub.TokenVariable)
}

func (f hubFlag) client(env cli.Env) (*hub.Client, error) {
	client, err := hub.NewClient(cmp.Or(string(f), env.Getenv("CISAVE_HUB"), "http://"+usualAddress), env.Getenv)
	if err != nil {
		return nil, cli.Usagef("--hub: %w", err)
	}
	return client, nil
}
