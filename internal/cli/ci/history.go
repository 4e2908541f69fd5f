package ci

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/sqlite"
	"github.com/cisave/cisave/internal/hub"
)

// withStore opens the store that the options name, with sqlite.Open or sqlite.Create. Of a hub, it gives a copy.
func (o placeOptions) withStore(ctx context.Context, env cli.Env, open func(context.Context, string) (*sqlite.Store, error), use func(*sqlite.Store) error) error {
	place, err := o.store(ctx, env)
	if err != nil {
		return err
	}
	if hub.IsURL(place) {
		return withCopyOfHub(ctx, env, place, use)
	}
	store, err := open(ctx, place)
	if err != nil {
		return err
	}
	defer store.Close()
	return use(store)
}

func exportCommand(env cli.Env) *cobra.Command {
	var place placeOptions
	var since time.Time
	cmd := &cobra.Command{
		Use:   "export FILE",
		Short: "Write a consistent copy of the store, even while others write to it",
		Args:  cobra.ExactArgs(1),
		RunE: cli.Action(func(ctx context.Context, args []string) error {
			return place.withStore(ctx, env, sqlite.Open, func(store *sqlite.Store) error {
				count, err := store.Export(ctx, args[0], since)
				if err == nil {
					fmt.Fprintf(env.Stdout, "runs exported: %d\n", count)
				}
				return err
			})
		}),
	}
	place.addFlags(cmd)
	cmd.Flags().TimeVar(&since, "since", time.Time{}, []string{time.RFC3339, time.DateOnly}, "export only the runs that started since, such as 2026-01-31T09:00:00Z")
	return cmd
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
			mergeAll := func(merge func(context.Context, *sqlite.Store) (int, error)) error {
				files, err := storesIn(sources)
				added := 0
				for _, file := range files {
					count, problem := mergeFile(ctx, merge, file)
					added += count
					err = errors.Join(err, problem)
				}
				fmt.Fprintf(env.Stdout, "runs added: %d\n", added)
				return err
			}
			if !hub.IsURL(place.given(env)) {
				return place.withStore(ctx, env, sqlite.Create, func(store *sqlite.Store) error { return mergeAll(store.Merge) })
			}
			shared, err := openHub(env, place.given(env))
			if err != nil {
				return err
			}
			return mergeAll(shared.Merge)
		}),
	}
	place.addFlags(cmd)
	return cmd
}

func storesIn(sources []string) (files []string, err error) {
	for _, source := range sources {
		info, problem := os.Stat(source)
		switch {
		case problem == nil && info.IsDir():
			problem = fs.WalkDir(os.DirFS(source), ".", func(path string, entry fs.DirEntry, err error) error {
				if err == nil && entry.Type().IsRegular() && filepath.Ext(path) == ".db" && entry.Name()[0] != '.' {
					files = append(files, filepath.Join(source, path))
				}
				return err
			})
		case problem == nil:
			files = append(files, source)
		}
		err = errors.Join(err, problem)
	}
	return files, err
}

func mergeFile(ctx context.Context, merge func(context.Context, *sqlite.Store) (int, error), file string) (added int, err error) {
	from, err := sqlite.Open(ctx, file)
	if err != nil {
		return 0, err
	}
	defer from.Close()
	return merge(ctx, from)
}

func pruneCommand(env cli.Env) *cobra.Command {
	var place placeOptions
	var days, runs, megabytes int
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Remove the oldest runs until the store is within its limits",
		Args:  cobra.NoArgs,
		RunE: cli.Action(func(ctx context.Context, _ []string) error {
			if min(days, runs, megabytes) < 1 || max(days, megabytes) > 1e6 {
				return cli.Usagef("--days, --runs and --megabytes must be from 1 to a million")
			}
			if hub.IsURL(place.given(env)) {
				return cli.Usagef("a hub is pruned where it runs, with `cisave-hub prune`")
			}
			return place.withStore(ctx, env, sqlite.Open, func(store *sqlite.Store) error {
				removed, kept, err := store.Prune(ctx, history.Limits{Since: env.Now().AddDate(0, 0, -days), Runs: runs, Bytes: int64(megabytes) * 1e6})
				if err == nil {
					fmt.Fprintf(env.Stdout, "runs removed: %d; kept: %d\n", removed, kept)
				}
				return err
			})
		}),
	}
	place.addFlags(cmd)
	cmd.Flags().IntVar(&days, "days", 180, "keep no run older than this, except a failure that is still open")
	cmd.Flags().IntVar(&runs, "runs", 10000, "keep at most this many runs")
	cmd.Flags().IntVar(&megabytes, "megabytes", 50, "keep the file about this small")
	return cmd
}
