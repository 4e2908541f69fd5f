package hubcli

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/hub/hubstore"
	"github.com/cisave/cisave/internal/hub/server"
)

// opening says whether a command may make a new database. Otherwise a mistyped path would seem an empty hub.
type opening bool

const (
	mayCreate opening = true
	mustExist opening = false
)

// onDatabase gives a command the flag --database, and an action that gets it open.
func onDatabase(env cli.Env, cmd *cobra.Command, opening opening, work func(context.Context, *hubstore.Store, []string) error) *cobra.Command {
	var given string
	cmd.Flags().StringVar(&given, "database", "", "an SQLite file or a PostgreSQL URL (default: $CISAVE_HUB_DATABASE, or cisave-hub.db)")
	cmd.RunE = cli.Action(func(ctx context.Context, args []string) error {
		database := cmp.Or(given, env.Getenv("CISAVE_HUB_DATABASE"), "cisave-hub.db")
		if _, err := os.Stat(database); err != nil && opening == mustExist && !strings.Contains(database, "://") {
			return fmt.Errorf("%w; name the hub's database with --database", err)
		}
		store, err := hubstore.Open(ctx, database)
		if err != nil {
			return err
		}
		defer store.Close()
		return work(ctx, store, args)
	})
	return cmd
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
	return onDatabase(env, cmd, mayCreate, func(ctx context.Context, store *hubstore.Store, _ []string) (err error) {
		scheme, certificates := "http", make([]tls.Certificate, 0, 1)
		if certificate != "" {
			pair, err := tls.LoadX509KeyPair(certificate, key)
			if err != nil {
				return fmt.Errorf("--tls-cert and --tls-key: %w", err)
			}
			scheme, certificates = "https", append(certificates, pair)
		}
		ctx, stop := cli.Interruptible(ctx)
		defer stop()
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
		if err != nil {
			return err
		}
		if env.Notef("listening on %s://%s", scheme, listener.Addr()); certificate != "" {
			listener = tls.NewListener(listener, &tls.Config{Certificates: certificates, MinVersion: tls.VersionTLS12})
		}
		return server.Serve(ctx, listener, server.New(store, slog.New(slog.NewTextHandler(env.Stderr, nil))))
	})
}
