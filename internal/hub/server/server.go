// Package server is the hub's HTTP interface. It stores and looks up, and never runs a command.
package server

import (
	"compress/gzip"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/cisave/cisave/internal/hub"
	"github.com/cisave/cisave/internal/hub/store"
)

//go:embed openapi.json
var openAPI []byte

type server struct {
	store *store.Store
	log   *slog.Logger
}

// New returns the hub's handler.
func New(store *store.Store, log *slog.Logger) http.Handler {
	s := &server{store, log}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, r *http.Request) {
		ctx, stop := context.WithTimeout(r.Context(), 5*time.Second)
		defer stop()
		if err := store.Check(ctx); err != nil {
			log.Error("health check", "error", err)
			send(w, r, http.StatusServiceUnavailable, hub.Problem{Message: "the database does not answer"})
			return
		}
		send(w, r, http.StatusOK, json.RawMessage(`{"status":"ok"}`))
	})
	mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, r *http.Request) { send(w, r, http.StatusOK, json.RawMessage(openAPI)) })
	for _, route := range s.routes() {
		mux.HandleFunc(route.method+" /v1/projects/{project}"+route.path, func(w http.ResponseWriter, r *http.Request) { s.handle(w, r, route) })
	}
	return mux
}

// Serve answers until the context ends, and then gives the requests in hand some time to finish.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	const grace = 30 * time.Second
	s := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: 2 * time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10}
	ended := make(chan error, 1)
	go func() { ended <- s.Serve(listener) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
	}
	stopping, stop := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer stop()
	if err := s.Shutdown(stopping); err != nil {
		return errors.Join(fmt.Errorf("requests were still running after %v, and were cut off", grace), s.Close())
	}
	return nil
}

// need is the right that a route calls for.
type need int

const (
	toWrite need = iota
	toReadRuns
	toReadComponents
)

type route struct {
	method, path string
	need         need
	serve        func(*request) error
}

// request is one that has the right that it needs.
type request struct {
	*http.Request
	w http.ResponseWriter
	// project is the one asked about, and caller that of the token, if there is one.
	project, caller string
}

func refuse(status int, format string, args ...any) error {
	return hub.Refusal{Status: status, Problem: hub.Problem{Message: fmt.Sprintf(format, args...)}}
}

func (s *server) handle(w http.ResponseWriter, httpRequest *http.Request, route route) {
	r := &request{Request: httpRequest, w: w, project: httpRequest.PathValue("project")}
	err := s.authorise(r, route.need)
	if err == nil {
		err = route.serve(r)
	}
	refusal, isRefusal := errors.AsType[hub.Refusal](err)
	if tooLarge, isTooLarge := errors.AsType[*http.MaxBytesError](err); isTooLarge {
		send(w, httpRequest, http.StatusRequestEntityTooLarge, hub.Problem{Message: fmt.Sprintf("the body is larger than the limit of %d MiB", tooLarge.Limit>>20)})
	} else if isRefusal {
		if refusal.Status == http.StatusUnauthorized {
			w.Header().Set("WWW-Authenticate", "Bearer")
		}
		send(w, httpRequest, refusal.Status, refusal.Problem)
	} else if err != nil {
		s.log.Error("request failed", "route", route.method+" "+route.path, "project", r.project, "error", err)
		send(w, httpRequest, http.StatusInternalServerError, hub.Problem{Message: "the hub failed; its log says why"})
	}
}

// authorise answers alike for a private project and for one that does not exist.
func (s *server) authorise(r *request, need need) (err error) {
	var token store.Token
	if header := r.Header.Get("Authorization"); header != "" {
		scheme, secret, _ := strings.Cut(header, " ")
		token, err = s.store.TokenOf(r.Context(), secret)
		if err != nil {
			return err
		} else if token.Project == "" || !strings.EqualFold(scheme, "Bearer") {
			return refuse(http.StatusUnauthorized, "the token is unknown or revoked")
		}
	}
	r.caller = token.Project
	if r.project == hub.OwnProject {
		r.project = r.caller
	}
	allowed := r.caller != "" && r.project == r.caller && (need != toWrite || token.Access == store.Write)
	switch {
	case allowed || hub.CheckProject(r.project) != nil:
	case need == toReadRuns:
		allowed, err = s.store.IsPublic(r.Context(), r.project)
	case need == toReadComponents:
		allowed, err = s.store.Sees(r.Context(), r.caller, r.project)
	}
	switch {
	case allowed || err != nil:
		return err
	case r.caller == "":
		return refuse(http.StatusUnauthorized, "this needs a token, in %s; without one, a public project can be read at /projects/NAME", hub.TokenVariable)
	case r.project == r.caller:
		return refuse(http.StatusForbidden, hub.OnlyReads)
	}
	// This is not 403, on which a runner gives up its record: the address may be what is wrong.
	return refuse(http.StatusNotFound, "the token is for the project %s, which may not do this to the one named", r.caller)
}

func (r *request) limitedBody(limit int64) (io.Reader, error) {
	if r.ContentLength > limit {
		return nil, &http.MaxBytesError{Limit: limit}
	}
	return http.MaxBytesReader(r.w, r.Body, limit), nil
}

// answering adapts a function that gives JSON.
func answering[Answer any](answer func(*request) (Answer, error)) func(*request) error {
	return func(r *request) error {
		value, err := answer(r)
		if err == nil {
			send(r.w, r.Request, http.StatusOK, value)
		}
		return err
	}
}

// taking adapts one that also takes JSON.
func taking[Body, Answer any](answer func(*request, Body) (Answer, error)) func(*request) error {
	return answering(func(r *request) (none Answer, err error) {
		limited, err := r.limitedBody(hub.MaxJSONBytes)
		if err != nil {
			return none, err
		}
		text, err := io.ReadAll(limited)
		if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); isTooLarge {
			return none, err
		}
		var body Body
		err = errors.Join(err, json.Unmarshal(text, &body))
		if err != nil {
			return none, refuse(http.StatusBadRequest, "the body is not the JSON that /openapi.json describes: %.200v", err)
		}
		return answer(r, body)
	})
}

func send[Body any](w http.ResponseWriter, r *http.Request, status int, body Body) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	var out io.Writer = w
	if strings.HasSuffix(r.URL.Path, "/past") && r.Header.Get("Accept-Encoding") == "gzip" { // Every decision fetches this.
		w.Header().Set("Content-Encoding", "gzip")
		zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
		defer func() { _ = zipped.Close() }()
		out = zipped
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(out).Encode(body) // The client has gone.
}
