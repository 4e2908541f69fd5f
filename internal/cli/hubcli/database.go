package hubcli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/store"
)

// openMode says whether a command may make a new database.
// Most may not, since a mistyped path would then look like an empty hub.
type openMode int

const (
	mustExist openMode = iota
	mayCreate
)

// A databaseAction is the work of a command, which gets the database open.
type databaseAction func(ctx context.Context, database *store.Store, args []string) error

// runOnDatabase gives a command the flag --database, and makes it run an action on that database.
// The command's Args must already be set.
func runOnDatabase(env cli.Env, cmd *cobra.Command, mode openMode, action databaseAction) {
	var flag string
	cmd.Flags().StringVar(&flag, "database", "",
		"an SQLite file, or PostgreSQL's URL or keywords (default: $CISAVE_HUB_DATABASE, or cisave-hub.db)")
	hideSecretsInUsageErrors(cmd)

	cmd.RunE = cli.Action(func(ctx context.Context, args []string) error {
		location := cmp.Or(flag, env.Getenv("CISAVE_HUB_DATABASE"), "cisave-hub.db")
		database, err := openDatabase(ctx, location, mode)
		if err != nil {
			return err
		}
		defer database.Close()
		return action(ctx, database, args)
	})
}

func openDatabase(ctx context.Context, location string, mode openMode) (*store.Store, error) {
	// What may hold a password is not looked for as a file, since the error would repeat it.
	if mode == mustExist && !store.MayHoldPassword(location) {
		if _, err := os.Stat(location); err != nil {
			return nil, fmt.Errorf("%w; name the hub's database with --database", err)
		}
	}
	return store.Open(ctx, location)
}

var errArgumentsHidden = errors.New("the arguments are wrong, and are not shown since they may hold a password; " +
	"check that --database has all of its value in quotes")

// hideSecretsInUsageErrors keeps cobra's messages from repeating a database's settings,
// which a missing quote or dash may have turned into arguments or unknown flags.
func hideSecretsInUsageErrors(cmd *cobra.Command) {
	checkArguments := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		err := checkArguments(cmd, args)
		if err == nil || len(args) == 0 {
			return err
		}
		location := cmd.Flag("database").Value.String()
		if store.MayHoldPassword(location) || slices.ContainsFunc(args, store.MayHoldPassword) {
			return errArgumentsHidden
		}
		return err
	}

	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if store.MayHoldPassword(err.Error()) {
			return errArgumentsHidden
		}
		return err
	})
}

// projectArgument accepts exactly one argument, which is a valid name for a project.
func projectArgument(cmd *cobra.Command, args []string) error {
	if err := cobra.ExactArgs(1)(cmd, args); err != nil {
		return err
	}
	return api.CheckProject(args[0])
}
