package workers

import (
	"context"
	"fmt"
	"log/slog"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"
)

// Cluster names a Temporal server, and the task queue there on which workers wait.
type Cluster struct {
	// Address is the server's host and port.
	Address string
	Queue   string
}

// connect takes the namespace, the TLS settings and any API key from Temporal's own variables and profiles.
func (c Cluster) connect(ctx context.Context, logger *slog.Logger) (client.Client, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, fmt.Errorf("reading Temporal's settings: %w", err)
	}
	options.HostPort = c.Address
	options.Logger = log.NewStructuredLogger(logger)

	server, err := client.DialContext(ctx, options)
	if err != nil {
		const format = "no Temporal server answers at %s (%w); give its host and port, such as localhost:7233"
		return nil, fmt.Errorf(format, c.Address, err)
	}
	return server, nil
}
