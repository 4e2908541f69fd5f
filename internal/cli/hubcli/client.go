package hubcli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/component/planner"
	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/client"
	"github.com/cisave/cisave/internal/hub/users"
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
		"the hub's URL (default: $CISAVE_HUB, or "+defaultHubURL+"); the token is $"+api.TokenVariable)
}

func (f *hubFlag) newClient(env cli.Env) (*client.Client, error) {
	url := cmp.Or(f.url, env.Getenv("CISAVE_HUB"), defaultHubURL)
	hubClient, err := client.New(url, env.Getenv)
	if err != nil {
		return nil, cli.Usagef("--hub: %w", err)
	}
	return hubClient, nil
}

// provider returns the provider that an argument names, on this hub.
func (f *hubFlag) provider(env cli.Env, name string) (users.Provider, error) {
	if !planner.IsName(name) {
		return users.Provider{}, cli.Usagef("%q is no name for a component; use letters, digits and . _ + -", name)
	}
	hubClient, err := f.newClient(env)
	if err != nil {
		return users.Provider{}, err
	}
	return users.Provider{Name: name, Client: hubClient}, nil
}

// errNoSource is for the commands that need the provider's repository.
var errNoSource = cli.Usagef("--source must name the provider's repository")
