package hubtest

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"

	"github.com/cisave/cisave/internal/testenv"
)

// validator passes requests to a hub, and fails a test if an exchange differs from the hub's OpenAPI description.
type validator struct {
	t           *testing.T
	hub         http.Handler
	description *openapi3.T
	router      routers.Router
}

func newValidator(t *testing.T, hub http.Handler) validator {
	answer := httptest.NewRecorder()
	hub.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/openapi.json", nil))
	description := testenv.Must(openapi3.NewLoader().LoadFromData(answer.Body.Bytes()))(t)
	router := testenv.Must(legacy.NewRouter(description))(t) // This checks the description itself too.
	return validator{t: t, hub: hub, description: description, router: router}
}

func (v validator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The validator needs a copy of the request's body, and an answer that is not compressed.
	var body bytes.Buffer
	r.Body = io.NopCloser(io.TeeReader(r.Body, &body))
	r.Header.Del("Accept-Encoding")
	answer := httptest.NewRecorder()
	v.hub.ServeHTTP(answer, r)

	r.Body = io.NopCloser(&body)
	if err := v.validate(r, answer); err != nil {
		v.t.Errorf("%s %s is not as described: %v", r.Method, r.URL, err)
	}

	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w) // An error means that the client has gone.
}

// validate checks a request only if the hub accepted it, since tests send bad ones on purpose.
func (v validator) validate(r *http.Request, answer *httptest.ResponseRecorder) error {
	route, parameters, err := v.router.FindRoute(r)
	if err != nil {
		return err
	}
	request := &openapi3filter.RequestValidationInput{
		Request:    r,
		PathParams: parameters,
		Route:      route,
		Options:    &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc},
	}
	if answer.Code == http.StatusOK {
		if err := openapi3filter.ValidateRequest(v.t.Context(), request); err != nil {
			return err
		}
	}
	return openapi3filter.ValidateResponse(v.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: request,
		Status:                 answer.Code,
		Header:                 answer.Header(),
		Body:                   io.NopCloser(bytes.NewReader(answer.Body.Bytes())),
	})
}
