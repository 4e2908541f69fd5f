package server

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/cisave/cisave/internal/hub/api"
)

// withAnswer makes a handler of a function whose result is to be sent as JSON.
func withAnswer[Answer any](answer func(*request) (Answer, error)) handler {
	return func(r *request) error {
		value, err := answer(r)
		if err != nil {
			return err
		}
		sendJSON(r.writer, r.Request, http.StatusOK, value)
		return nil
	}
}

// withBody is like withAnswer, for a function that also takes the request's JSON.
func withBody[Body, Answer any](answer func(*request, Body) (Answer, error)) handler {
	return withAnswer(func(r *request) (Answer, error) {
		body, err := readJSON[Body](r)
		if err != nil {
			var none Answer
			return none, err
		}
		return answer(r, body)
	})
}

func readJSON[Body any](r *request) (Body, error) {
	var body Body
	limited, err := r.limitedBody(api.MaxJSONBytes)
	if err != nil {
		return body, err
	}
	text, readErr := io.ReadAll(limited)
	if _, isTooLarge := errors.AsType[*http.MaxBytesError](readErr); isTooLarge {
		return body, readErr
	}
	decodeErr := json.Unmarshal(text, &body)
	if err := errors.Join(readErr, decodeErr); err != nil {
		const message = "the body is not the JSON that /openapi.json describes: %.200v"
		return body, api.Refuse(http.StatusBadRequest, message, err)
	}
	return body, nil
}

// limitedBody refuses at once a body that is declared to be too large.
func (r *request) limitedBody(maxBytes int64) (io.Reader, error) {
	if r.ContentLength > maxBytes {
		return nil, &http.MaxBytesError{Limit: maxBytes}
	}
	return http.MaxBytesReader(r.writer, r.Body, maxBytes), nil
}

func sendRefusal(w http.ResponseWriter, r *http.Request, refusal api.Refusal) {
	if refusal.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	sendJSON(w, r, refusal.Status, refusal)
}

// sendJSON ignores errors of writing, which mean that the client has gone.
func sendJSON[Body any](w http.ResponseWriter, r *http.Request, status int, body Body) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")

	// Only the past is worth compressing, since it is large and every decision fetches it.
	var out io.Writer = w
	if strings.HasSuffix(r.URL.Path, "/past") && r.Header.Get("Accept-Encoding") == "gzip" {
		w.Header().Set("Content-Encoding", "gzip")
		zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // Only a bad level fails.
		defer func() { _ = zipped.Close() }()
		out = zipped
	}
	w.WriteHeader(status)
	_ = json.NewEncoder(out).Encode(body)
}
