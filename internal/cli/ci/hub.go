package ci

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/history/remote"
	"github.com/cisave/cisave/internal/history/stores"
)

func sendCommand(env cli.Env) *cobra.Command {
	var place placeOptions
	cmd := &cobra.Command{
		Use:   "send --history URL",
		Short: "Send a hub the runs that were kept while it was down",
		Long: `The exit code is 1 for as long as any run that may be this project's is unsent.
Each such run is named, with the reason and the remedy.`,
		Args: cobra.NoArgs,
		RunE: cli.Action(func(ctx context.Context, _ []string) error { return sendOutbox(ctx, env, place) }),
	}
	place.addFlags(cmd)
	return cmd
}

func sendOutbox(ctx context.Context, env cli.Env, place placeOptions) error {
	hub, err := stores.OpenHub(place.given(env), env.Getenv)
	if err != nil {
		return storeUsageError(err)
	}
	note := storeNotes(env)
	hub.Note = note

	sent, err := hub.Send(ctx)
	fmt.Fprintf(env.Stdout, "runs sent: %d\n", sent)
	unsent, someWait := errors.AsType[remote.UnsentError](err)
	if !someWait {
		return err
	}
	for _, run := range unsent {
		note(run.String())
	}
	return fmt.Errorf("runs not sent: %d; to give one up, delete its file", len(unsent))
}
