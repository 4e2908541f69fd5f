package ci

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cleanup"
	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/history/remote"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/hub"
)

func openHub(env cli.Env, address string) (*remote.Store, error) {
	shared, err := remote.Open(address, env.Getenv)
	if err != nil {
		return nil, cli.Usagef("--history: %w", err)
	}
	shared.Note = func(message string) { env.Notef("cisave: %s", cli.ForLog(message)) }
	return shared, nil
}

func withCopyOfHub(ctx context.Context, env cli.Env, address string, use func(*sqlite.Store) error) error {
	shared, err := openHub(env, address)
	if err != nil {
		return err
	}
	dir, err := cleanup.NewFolder()
	if err != nil {
		return err
	}
	defer dir.Remove()
	store, err := sqlite.Create(ctx, dir.Path)
	if err != nil {
		return err
	}
	defer store.Close()
	if err := shared.CopyTo(ctx, store); err != nil {
		return err
	}
	return use(store)
}

func sendCommand(env cli.Env) *cobra.Command {
	var place placeOptions
	cmd := &cobra.Command{
		Use:   "send --history URL",
		Short: "Send a hub the runs that were kept while it was down",
		Long: `The exit code is 1 for as long as any run that may be this project's is unsent.
Each such run is named, with the reason and the remedy.`,
		Args: cobra.NoArgs,
		RunE: cli.Action(func(ctx context.Context, _ []string) error {
			shared, err := openHub(env, place.given(env))
			if err != nil {
				return err
			}
			sent, err := shared.Send(ctx)
			fmt.Fprintf(env.Stdout, "runs sent: %d\n", sent)
			unsent, someWait := errors.AsType[hub.UnsentError](err)
			if !someWait {
				return err
			}
			for _, run := range unsent {
				env.Notef("cisave: %s", cli.ForLog(run.String()))
			}
			return fmt.Errorf("runs not sent: %d; to give one up, delete its file", len(unsent))
		}),
	}
	place.addFlags(cmd)
	return cmd
}
