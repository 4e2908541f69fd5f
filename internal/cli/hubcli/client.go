package hubcli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/component"
	"github.com/cisave/cisave/internal/component/planner"
	"github.com/cisave/cisave/internal/hub"
)

// defaultAddress is where serve listens, and so where the other commands look for a hub.
const (
	defaultAddress = "127.0.0.1:8470"
	defaultHubURL  = "http://" + defaultAddress
)

// hubFlag is --hub, which names the hub that a command talks to.
type hubFlag struct {
	url string
}

func (f *hubFlag) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.url, "hub", "",
		"the hub's URL (default: $CISAVE_HUB, or "+defaultHubURL+"); the token is $"+hub.TokenVariable)
}

func (f *hubFlag) client(env cli.Env) (*hub.Client, error) {
	url := cmp.Or(f.url, env.Getenv("CISAVE_HUB"), defaultHubURL)
	client, err := hub.NewClient(url, env.Getenv)
	if err != nil {
		return nil, cli.Usagef("--hub: %w", err)
	}
	return client, nil
}

// provider returns the provider that an argument names, on this hub.
func (f *hubFlag) provider(env cli.Env, name string) (component.Provider, error) {
	if !planner.IsName(name) {
		return component.Provider{}, cli.Usagef("%q is no name for a component; use letters, digits and . _ + -", name)
	}
	client, err := f.client(env)
	if err != nil {
		return component.Provider{}, err
	}
	return component.Provider{Name: name, Hub: client}, nil
}

// errNoSource is for the commands that need the provider's repository.
var errNoSource = cli.Usagef("--source must name the provider's repository")
