package hubcli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/hub/server"
	"github.com/cisave/cisave/internal/hub/store"
)

// opening says whether a command may make a new database. Otherwise a mistyped path would seem an empty hub.
type opening bool

const (
	mayCreate opening = true
	mustExist opening = false
)

// onDatabase gives a command the flag --database, and an action that gets it open.
func onDatabase(env cli.Env, cmd *cobra.Command, opening opening, work func(context.Context, *store.Store, []string) error) *cobra.Command {
	var given string
	cmd.Flags().StringVar(&given, "database", "",
		"an SQLite file, or PostgreSQL's URL or keywords (default: $CISAVE_HUB_DATABASE, or cisave-hub.db)")
	hideSecretsInUsageErrors(cmd)
	cmd.RunE = cli.Action(func(ctx context.Context, args []string) error {
		database := cmp.Or(given, env.Getenv("CISAVE_HUB_DATABASE"), "cisave-hub.db")
		if opening == mustExist && !store.MayHoldPassword(database) {
			_, err := os.Stat(database)
			if err != nil {
				return fmt.Errorf("%w; name the hub's database with --database", err)
			}
		}
		store, err := store.Open(ctx, database)
		if err != nil {
			return err
		}
		defer store.Close()
		return work(ctx, store, args)
	})
	return cmd
}

// hideSecretsInUsageErrors covers a database's settings that a missing quote or dash has turned into arguments,
// which the usual messages would repeat.
func hideSecretsInUsageErrors(cmd *cobra.Command) {
	misplaced := errors.New("the arguments are wrong, and are not shown since they may hold a password; " +
		"check that --database has all of its value in quotes")
	checkArguments := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		err := checkArguments(cmd, args)
		if err == nil || len(args) == 0 {
			return err
		}
		database := cmd.Flag("database").Value.String()
		if store.MayHoldPassword(database) || slices.ContainsFunc(args, store.MayHoldPassword) {
			return misplaced
		}
		return err
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if store.MayHoldPassword(err.Error()) {
			return misplaced
		}
		return err
	})
}

func serveCommand(env cli.Env) *cobra.Command {
	var address, certificate, key string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the hub",
		Long: `Serve answers until it is interrupted, and then finishes the requests in hand.
/healthz and /openapi.json need no token. Make one with "cisave-hub token create".`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().StringVar(&address, "listen", usualAddress, "the address and port")
	cmd.Flags().StringVar(&certificate, "tls-cert", "", "a PEM file, with which to serve HTTPS")
	cmd.Flags().StringVar(&key, "tls-key", "", "the PEM file of its key")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return onDatabase(env, cmd, mayCreate, func(ctx context.Context, store *store.Store, _ []string) (err error) {
		scheme := "http"
		certificates := make([]tls.Certificate, 0, 1)
		if certificate != "" {
			pair, err := tls.LoadX509KeyPair(certificate, key)
			if err != nil {
				return fmt.Errorf("--tls-cert and --tls-key: %w", err)
			}
			scheme = "https"
			certificates = append(certificates, pair)
		}
		ctx, stop := cli.Interruptible(ctx)
		defer stop()
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
		if err != nil {
			return err
		}
		env.Notef("listening on %s://%s", scheme, listener.Addr())
		if certificate != "" {
			listener = tls.NewListener(listener, &tls.Config{Certificates: certificates, MinVersion: tls.VersionTLS12})
		}
		return server.Serve(ctx, listener, server.New(store, slog.New(slog.NewTextHandler(env.Stderr, nil))))
	})
}
