// Package hubtest starts hubs for tests, on each kind of database.
package hubtest

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/jackc/pgx/v5"

	"github.com/cisave/cisave/internal/hub"
	"github.com/cisave/cisave/internal/hub/server"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/testenv"
)

// OnEach runs a test on an empty SQLite database, and on an empty PostgreSQL one.
func OnEach(t *testing.T, test func(t *testing.T, database string)) {
	t.Run("SQLite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("PostgreSQL", func(t *testing.T) {
		address := testenv.Must(url.Parse(testenv.Variable(t, "CISAVE_POSTGRES", "the URL of a PostgreSQL server on which to make schemas")))(t)
		connection := testenv.Must(pgx.Connect(t.Context(), address.String()))(t)
		schema := "test_" + strings.ToLower(rand.Text())
		testenv.Must(connection.Exec(t.Context(), "CREATE SCHEMA "+schema))(t)
		t.Cleanup(func() {
			ctx := context.WithoutCancel(t.Context())
			testenv.Must(connection.Exec(ctx, "DROP SCHEMA "+schema+" CASCADE"))(t)
			testenv.Check(t, connection.Close(ctx))
		})
		query := address.Query()
		query.Set("search_path", schema)
		address.RawQuery = query.Encode()
		test(t, address.String())
	})
}

// SQLite returns the path of a database that does not exist yet.
func SQLite(t *testing.T) string { return filepath.Join(t.TempDir(), "new #1?", "hub.db") }

// Hub is a server in the test's process.
type Hub struct {
	*httptest.Server
	Store *store.Store
	// API is its own description of itself.
	API *openapi3.T
	t   *testing.T
}

// Start returns a hub that fails the test for any answer, or accepted request, that its OpenAPI description does not allow.
func Start(t *testing.T, database string) Hub {
	h := Hub{Store: testenv.Must(store.Open(t.Context(), database))(t), t: t}
	t.Cleanup(h.Store.Close)
	handler := server.New(h.Store, slog.New(slog.NewTextHandler(t.Output(), nil)))
	described := httptest.NewRecorder()
	handler.ServeHTTP(described, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/openapi.json", nil))
	h.API = testenv.Must(openapi3.NewLoader().LoadFromData(described.Body.Bytes()))(t)
	router := testenv.Must(legacy.NewRouter(h.API))(t) // It checks the description too.
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body bytes.Buffer
		answer := httptest.NewRecorder()
		r.Body = io.NopCloser(io.TeeReader(r.Body, &body))
		r.Header.Del("Accept-Encoding")
		handler.ServeHTTP(answer, r)
		r.Body = io.NopCloser(&body)
		route, parameters, err := router.FindRoute(r)
		input := &openapi3filter.RequestValidationInput{Request: r, PathParams: parameters, Route: route, Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc}}
		if err == nil && answer.Code == http.StatusOK {
			err = openapi3filter.ValidateRequest(t.Context(), input)
		}
		if err == nil {
			err = openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
				RequestValidationInput: input, Status: answer.Code, Header: answer.Header(), Body: io.NopCloser(bytes.NewReader(answer.Body.Bytes())),
			})
		}
		if err != nil {
			t.Errorf("%s %s is not as described: %v", r.Method, r.URL, err)
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w) // The client has gone.
	}))
	t.Cleanup(h.Close)
	return h
}

// Token makes one, and its project.
func (h Hub) Token(project string, access store.Access) string {
	return testenv.Must(h.Store.CreateToken(h.t.Context(), project, access, ""))(h.t)
}

// Variables returns those of a job with a new token.
func (h Hub) Variables(project string, access store.Access) []string {
	return []string{"CISAVE_HUB=" + h.URL, "CISAVE_HISTORY=" + h.URL, hub.TokenVariable + "=" + h.Token(project, access), "CISAVE_OUTBOX=" + h.t.TempDir()}
}
