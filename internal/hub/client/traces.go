package client

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/cisave/cisave/internal/history"
)

// PutTrace uploads the trace of a run that the hub has.
func (c *Client) PutTrace(ctx context.Context, runID string, trace []byte) error {
	ctx, stop := context.WithTimeout(ctx, c.timeout)
	defer stop()
	return c.do(ctx, exchange{
		method:      http.MethodPut,
		project:     c.project,
		path:        "/runs/" + url.PathEscape(runID) + "/trace",
		contentType: "application/octet-stream",
		body:        bytes.NewReader(trace),
	})
}

// Trace returns a trace once its digest has been checked.
// If the hub lacks it, or is too old to keep any, the error is [history.ErrNoTrace].
func (c *Client) Trace(ctx context.Context, id string) ([]byte, error) {
	ctx, stop := context.WithTimeout(ctx, c.timeout)
	defer stop()
	var trace []byte
	err := c.do(ctx, exchange{
		method:  http.MethodGet,
		project: c.project,
		path:    "/traces/" + url.PathEscape(id),
		read: func(body io.Reader) (err error) {
			trace, err = io.ReadAll(io.LimitReader(body, history.MaxTraceBytes))
			return err
		},
	})
	if Answered(err, http.StatusNotFound) {
		return nil, history.ErrNoTrace
	}
	if err != nil {
		return nil, err
	}
	if err := history.CheckTrace(id, trace); err != nil {
		return nil, err
	}
	return trace, nil
}
