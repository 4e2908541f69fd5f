// Package server is the hub's HTTP interface, which openapi.json describes. It stores and looks up,
// and never runs a command.
//
// Start with the table in routes.go. A request passes authorise (access.go), and then its route's handler
// in runs.go, traces.go, layers.go, components.go or providers.go. The adapters in json.go let a handler take
// and return plain values.
package server

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/store"
)

//go:embed openapi.json
var openAPI []byte

const (
	healthCheckTimeout = 5 * time.Second
	// shutdownTimeout is how long the requests in hand may take once the hub is told to stop.
	shutdownTimeout = 30 * time.Second
)

type server struct {
	store *store.Store
	log   *slog.Logger
}

// New returns the hub's handler.
func New(database *store.Store, log *slog.Logger) http.Handler {
	s := &server{store: database, log: log}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", s.checkHealth)
	mux.HandleFunc("GET /openapi.json", describeAPI)
	for _, route := range s.routes() {
		pattern := route.method + " /v1/projects/{project}" + route.path
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { s.serveRoute(w, r, route) })
	}
	return mux
}

func (s *server) checkHealth(w http.ResponseWriter, r *http.Request) {
	ctx, stop := context.WithTimeout(r.Context(), healthCheckTimeout)
	defer stop()
	if err := s.store.Check(ctx); err != nil {
		s.log.Error("health check", "error", err)
		sendRefusal(w, r, api.Refuse(http.StatusServiceUnavailable, "the database does not answer"))
		return
	}
	sendJSON(w, r, http.StatusOK, json.RawMessage(`{"status":"ok"}`))
}

func describeAPI(w http.ResponseWriter, r *http.Request) {
	sendJSON(w, r, http.StatusOK, json.RawMessage(openAPI))
}

// Serve answers until the context ends, and then gives the requests in hand some time to finish.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	httpServer := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		WriteTimeout:      2 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
	}
	ended := make(chan error, 1)
	go func() { ended <- httpServer.Serve(listener) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}

	stopping, stop := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer stop()
	if err := httpServer.Shutdown(stopping); err != nil {
		cutOff := fmt.Errorf("requests were still running after %v, and were cut off", shutdownTimeout)
		return errors.Join(cutOff, httpServer.Close())
	}
	return nil
}
