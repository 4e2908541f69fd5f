package server

import (
	"errors"
	"net/http"

	"github.com/cisave/cisave/internal/hub/api"
)

// route is one kind of request about a project.
type route struct {
	method string
	// path is below /v1/projects/{project}.
	path   string
	needs  right
	handle handler
}

// handler sends the answer to a request, or returns an error. Of errors, only an [api.Refusal] is shown to the client.
type handler func(*request) error

// request is a request about a project that has been authorised.
type request struct {
	*http.Request
	writer http.ResponseWriter
	// project is the one asked about.
	project string
	// caller is the project of the request's token. It is empty without a token.
	caller string
}

func (s *server) routes() []route {
	var routes []route
	add := func(method, path string, needs right, handle handler) {
		routes = append(routes, route{method: method, path: path, needs: needs, handle: handle})
	}

	add(http.MethodPost, "/runs", write, withBody(s.addRun))
	add(http.MethodGet, "/runs", readRuns, withAnswer(s.listRuns))
	add(http.MethodPost, "/runs/find", readRuns, withBody(s.findRuns))
	add(http.MethodGet, "/past", readRuns, withAnswer(s.pastRuns))
	add(http.MethodGet, "/suites", readRuns, withAnswer(s.suites))
	add(http.MethodPut, "/runs/{id}/trace", write, withAnswer(s.addTrace))
	add(http.MethodGet, "/traces/{id}", readRuns, s.sendTrace)
	add(http.MethodGet, "/tokens/{id}", write, withAnswer(s.tokenStanding))

	add(http.MethodPut, "/layers/{digest}", write, withAnswer(s.addLayer))
	add(http.MethodGet, "/layers/{digest}", readComponents, s.sendLayer)
	add(http.MethodPost, "/results", write, withBody(s.addResult))
	add(http.MethodPost, "/environments", write, withBody(s.addEnvironment))
	add(http.MethodPost, "/reusable", readComponents, withBody(s.reusable))

	add(http.MethodPost, "/providers/{provider}/coverage", write, withProvider(withBody(s.setCoverage)))
	add(http.MethodGet, "/providers/{provider}/coverage", readComponents, withProvider(withAnswer(s.covered)))
	add(http.MethodPost, "/providers/{provider}/affected", readComponents, withProvider(withBody(s.affected)))
	add(http.MethodGet, "/providers/{provider}/users", readComponents, withProvider(withAnswer(s.verdicts)))
	return routes
}

func (s *server) serveRoute(w http.ResponseWriter, httpRequest *http.Request, route route) {
	r := &request{Request: httpRequest, writer: w, project: httpRequest.PathValue("project")}
	if err := s.authorise(r, route.needs); err != nil {
		s.sendError(r, route, err)
		return
	}
	if err := route.handle(r); err != nil {
		s.sendError(r, route, err)
	}
}

// sendError keeps an unexpected error, which may quote the database, for the log.
func (s *server) sendError(r *request, route route, err error) {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		const message = "the body is larger than the limit of %d MiB"
		err = api.Refuse(http.StatusRequestEntityTooLarge, message, tooLarge.Limit>>20)
	}
	refusal, isRefusal := errors.AsType[api.Refusal](err)
	if !isRefusal {
		s.log.Error("request failed", "route", route.method+" "+route.path, "project", r.project, "error", err)
		refusal = api.Refuse(http.StatusInternalServerError, "the hub failed; its log says why")
	}
	sendRefusal(r.writer, r.Request, refusal)
}

// invalid refuses a request that is well-formed, but whose values make no sense.
func invalid(format string, args ...any) error {
	return api.Refuse(http.StatusUnprocessableEntity, format, args...)
}
