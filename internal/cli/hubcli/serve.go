package hubcli

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"

	"github.com/spf13/cobra"

	"github.com/cisave/cisave/internal/cli"
	"github.com/cisave/cisave/internal/hub/server"
	"github.com/cisave/cisave/internal/hub/store"
)

type serveCommand struct {
	env             cli.Env
	address         string
	certificateFile string
	keyFile         string
}

func newServeCommand(env cli.Env) *cobra.Command {
	c := &serveCommand{env: env}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the hub",
		Long: `Serve answers until it is interrupted, and then finishes the requests in hand.
/healthz and /openapi.json need no token. Make one with "cisave-hub token create".`,
		Args: cobra.NoArgs,
	}
	cmd.Flags().StringVar(&c.address, "listen", defaultAddress, "the address and port")
	cmd.Flags().StringVar(&c.certificateFile, "tls-cert", "", "a PEM file, with which to serve HTTPS")
	cmd.Flags().StringVar(&c.keyFile, "tls-key", "", "the PEM file of its key")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	runOnDatabase(env, cmd, mayCreate, c.run)
	return cmd
}

func (c *serveCommand) run(ctx context.Context, database *store.Store, _ []string) error {
	tlsConfig, err := c.tlsConfig()
	if err != nil {
		return err
	}
	ctx, stop := cli.Interruptible(ctx)
	defer stop()

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.address)
	if err != nil {
		return err
	}
	scheme := "http"
	if tlsConfig != nil {
		scheme = "https"
		listener = tls.NewListener(listener, tlsConfig)
	}
	c.env.Notef("listening on %s://%s", scheme, listener.Addr())

	logger := slog.New(slog.NewTextHandler(c.env.Stderr, nil))
	return server.Serve(ctx, listener, server.New(database, logger))
}

// tlsConfig returns nil if the hub is to serve plain HTTP.
func (c *serveCommand) tlsConfig() (*tls.Config, error) {
	if c.certificateFile == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(c.certificateFile, c.keyFile)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, nil
}
