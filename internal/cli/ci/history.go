package ci

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/history/stores"
)

// readStore calls read with all the runs of the store that the options name.
func (o placeOptions) readStore(ctx context.Context, env cli.Env, read func(*sqlite.DB) error) error {
	address, err := o.store(ctx, env)
	if err != nil {
		return err
	}
	return storeUsageError(stores.Read(ctx, address, env.Getenv, read))
}

// storeUsageError makes a usage error of one that comes from naming the wrong store. It returns any other as it is.
func storeUsageError(err error) error {
	switch {
	case errors.As(err, &stores.SettingsError{}):
		return cli.Usagef("--history: %w", err)
	case errors.Is(err, stores.ErrCannotPruneHub):
		return cli.Usagef("%w", err)
	default:
		return err
	}
}

// storeNotes returns a function that prints what a store has to tell the user.
func storeNotes(env cli.Env) func(message string) {
	return func(message string) { env.Notef("cisave: %s", cli.ForLog(message)) }
}

func exportCommand(env cli.Env) *cobra.Command {
	var place placeOptions
	request := sqlite.ExportRequest{Note: storeNotes(env)}
	cmd := &cobra.Command{
		Use:   "export FILE",
		Short: "Write a consistent copy of the store, even while others write to it",
		Args:  cobra.ExactArgs(1),
		RunE: cli.Action(func(ctx context.Context, args []string) error {
			request.File = args[0]
			return exportStore(ctx, env, place, request)
		}),
	}
	place.addFlags(cmd)
	cmd.Flags().TimeVar(&request.Since, "since", time.Time{}, []string{time.RFC3339, time.DateOnly},
		"export only the runs that started since, such as 2026-01-31T09:00:00Z")
	cmd.Flags().BoolVar(&request.WithoutTraces, "no-traces", false, "leave out the traces of what each test used")
	return cmd
}

func exportStore(ctx context.Context, env cli.Env, place placeOptions, request sqlite.ExportRequest) error {
	address, err := place.store(ctx, env)
	if err != nil {
		return err
	}
	exported, err := stores.Export(ctx, address, env.Getenv, request)
	if err != nil {
		return storeUsageError(err)
	}
	fmt.Fprintf(env.Stdout, "runs exported: %d\n", exported)
	return nil
}

func mergeCommand(env cli.Env) *cobra.Command {
	var place placeOptions
	cmd := &cobra.Command{
		Use:   "merge STORE...",
		Short: "Add the runs of other stores; the order, and repeats, do not matter",
		Long: `Each STORE is a file, or a folder in which every .db file at any depth is one.
A store that cannot be read is left out, and the exit code is then 1.

A merged run counts as if it had been recorded here. Merge only what you trust.`,
		Args: cobra.MinimumNArgs(1),
		RunE: cli.Action(func(ctx context.Context, sources []string) error {
			return mergeStores(ctx, env, place, sources)
		}),
	}
	place.addFlags(cmd)
	return cmd
}

func mergeStores(ctx context.Context, env cli.Env, place placeOptions, sources []string) error {
	address, err := place.store(ctx, env)
	if err != nil {
		return err
	}
	request := stores.MergeRequest{Into: address, Sources: sources, Getenv: env.Getenv, Note: storeNotes(env)}
	merged, err := stores.Merge(ctx, request)
	if err != nil {
		return storeUsageError(err)
	}
	fmt.Fprintf(env.Stdout, "runs added: %d\n", merged.Added)
	return merged.Problems
}

type pruneOptions struct {
	placeOptions
	days, runs, megabytes int
}

func pruneCommand(env cli.Env) *cobra.Command {
	var options pruneOptions
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove the oldest runs until the store is within its limits",
		Args:  cobra.NoArgs,
		RunE:  cli.Action(func(ctx context.Context, _ []string) error { return options.prune(ctx, env) }),
	}
	options.addFlags(cmd)
	flags := cmd.Flags()
	flags.IntVar(&options.days, "days", 180, "keep no run older than this, except a failure that is still open")
	flags.IntVar(&options.runs, "runs", 10000, "keep at most this many runs")
	flags.IntVar(&options.megabytes, "megabytes", 50, "keep the file about this small")
	return cmd
}

func (o pruneOptions) prune(ctx context.Context, env cli.Env) error {
	const million = 1_000_000
	if min(o.days, o.runs, o.megabytes) < 1 || max(o.days, o.megabytes) > million {
		return cli.Usagef("--days, --runs and --megabytes must be from 1 to a million")
	}
	address, err := o.store(ctx, env)
	if err != nil {
		return err
	}
	limits := sqlite.Limits{Since: env.Now().AddDate(0, 0, -o.days), Runs: o.runs, Bytes: int64(o.megabytes) * million}
	pruned, err := stores.Prune(ctx, address, limits)
	if err != nil {
		return storeUsageError(err)
	}
	fmt.Fprintf(env.Stdout, "runs removed: %d; kept: %d\n", pruned.Removed, pruned.Kept)
	return nil
}
