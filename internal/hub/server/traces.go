package server

import (
	"errors"
	"io"
	"net/http"
	"regexp"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/store"
)

var traceIDPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

var (
	errNoSuchRun   = api.Refuse(http.StatusNotFound, "the project has no such run")
	errNoSuchTrace = api.Refuse(http.StatusNotFound, "the project has no such trace")
)

// wantsTrace reports whether a stored run's trace should be sent next.
func (s *server) wantsTrace(r *request, run history.Run) bool {
	if !run.HasUsableTrace() {
		return false
	}
	// The run is on disk, so no fault here may keep it from being acknowledged.
	has, err := s.store.HasTraceOf(r.Context(), r.project, run.ID)
	return err != nil || !has
}

// addTrace takes only the very trace that a stored run names, so nobody can give a run another.
func (s *server) addTrace(r *request) (api.Receipt, error) {
	runID := r.PathValue("id")
	if !runIDPattern.MatchString(runID) {
		return api.Receipt{}, errNoSuchRun
	}
	run, err := s.store.Run(r.Context(), r.project, runID)
	if errors.Is(err, store.ErrNoRun) {
		return api.Receipt{}, errNoSuchRun
	}
	if err != nil {
		return api.Receipt{}, err
	}

	r.allowTimeForLargeBody()
	body, err := r.limitedBody(history.MaxTraceBytes)
	if err != nil {
		return api.Receipt{}, err
	}
	trace, err := io.ReadAll(body)
	if err != nil {
		return api.Receipt{}, err
	}
	if history.TraceID(trace) != run.TraceID {
		return api.Receipt{}, invalid("the body is not the trace that the run names")
	}
	isNew, err := s.store.AddTrace(r.Context(), r.project, run, trace)
	return api.Receipt{ID: run.TraceID, New: isNew}, err
}

func (s *server) sendTrace(r *request) error {
	id := r.PathValue("id")
	if !traceIDPattern.MatchString(id) {
		return errNoSuchTrace
	}
	trace, err := s.store.Trace(r.Context(), r.project, id)
	if errors.Is(err, history.ErrNoTrace) {
		return errNoSuchTrace
	}
	if err != nil {
		return err
	}
	r.startSendingBytes(int64(len(trace)))
	_, _ = r.writer.Write(trace) // An error means that the client has gone.
	return nil
}
