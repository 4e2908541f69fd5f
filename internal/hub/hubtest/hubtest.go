// Package hubtest starts hubs for tests, on each kind of database. See [OnEach] and [Start].
package hubtest

import (
	"context"
	"crypto/rand"
	"log/slog"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/jackc/pgx/v5"

	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/server"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/testenv"
)

// OnEach runs a test on an empty SQLite database, and on an empty PostgreSQL one.
func OnEach(t *testing.T, test func(t *testing.T, database string)) {
	t.Run("SQLite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, postgres(t)) })
}

// SQLite returns the path of a database that does not exist yet. It has characters that a URL must escape.
func SQLite(t *testing.T) string { return filepath.Join(t.TempDir(), "new #1?", "hub.db") }

// postgres returns the URL of a new schema, which is dropped when the test ends.
func postgres(t *testing.T) string {
	serverURL := testenv.Variable(t, "CISAVE_POSTGRES", "the URL of a PostgreSQL server on which to make schemas")
	connection := testenv.Must(pgx.Connect(t.Context(), serverURL))(t)
	schema := "test_" + strings.ToLower(rand.Text())
	testenv.Must(connection.Exec(t.Context(), "CREATE SCHEMA "+schema))(t)
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		testenv.Must(connection.Exec(ctx, "DROP SCHEMA "+schema+" CASCADE"))(t)
		testenv.Check(t, connection.Close(ctx))
	})

	address := testenv.Must(url.Parse(serverURL))(t)
	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	return address.String()
}

// Hub is a server in the test's process.
type Hub struct {
	*httptest.Server
	Store *store.Store
	// API is the OpenAPI description that the hub serves.
	API *openapi3.T
	t   *testing.T
}

// Start returns a hub that runs until the test ends. It fails the test for any answer, or accepted request,
// that its OpenAPI description does not allow.
func Start(t *testing.T, database string) Hub {
	opened := testenv.Must(store.Open(t.Context(), database))(t)
	t.Cleanup(opened.Close)
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	handler := newValidator(t, server.New(opened, log))
	listening := httptest.NewServer(handler)
	t.Cleanup(listening.Close)
	return Hub{Server: listening, Store: opened, API: handler.description, t: t}
}

// Token returns the secret of a new token, and makes the project if it is new.
func (h Hub) Token(project string, access store.Access) string {
	return testenv.Must(h.Store.CreateToken(h.t.Context(), project, access, ""))(h.t)
}

// Variables returns the environment variables of a job that has a new token and an empty outbox.
func (h Hub) Variables(project string, access store.Access) []string {
	return []string{
		"CISAVE_HUB=" + h.URL,
		"CISAVE_HISTORY=" + h.URL,
		api.TokenVariable + "=" + h.Token(project, access),
		"CISAVE_OUTBOX=" + h.t.TempDir(),
	}
}
