package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/cisave/cisave/internal/hub/api"
)

// maxRefusalBytes is how much of a bad answer is searched for the hub's explanation.
const maxRefusalBytes = 64 << 10

// httpClient follows no redirect, which could take the token elsewhere,
// or turn a write into a read that looks like success.
var httpClient = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Get asks about the client's project, at a path below the project's own. It is for routes that have no method here.
func Get[Answer any](ctx context.Context, c *Client, path string) (Answer, error) {
	return exchangeJSON[Answer](ctx, c, http.MethodGet, path, nil)
}

// Post is like [Get], but sends a value as JSON.
func Post[Answer, Body any](ctx context.Context, c *Client, path string, body Body) (Answer, error) {
	var none Answer
	encoded, err := json.Marshal(body)
	if err != nil {
		return none, err
	}
	if len(encoded) > api.MaxJSONBytes {
		const message = "this is larger than the hub's limit of %d MiB"
		return none, api.Refuse(http.StatusRequestEntityTooLarge, message, api.MaxJSONBytes>>20)
	}
	return exchangeJSON[Answer](ctx, c, http.MethodPost, path, bytes.NewReader(encoded))
}

func exchangeJSON[Answer any](ctx context.Context, c *Client, method, path string, body io.Reader) (Answer, error) {
	ctx, stop := context.WithTimeout(ctx, c.timeout)
	defer stop()
	var answer Answer
	err := c.do(ctx, exchange{
		method:      method,
		project:     c.project,
		path:        path,
		contentType: "application/json",
		body:        body,
		read:        func(r io.Reader) error { return json.NewDecoder(r).Decode(&answer) },
	})
	return answer, err
}

// exchange is a request about a project, and what to do with the answer.
type exchange struct {
	method, project, path string
	contentType           string
	// body is nil if the request has none.
	body io.Reader
	// read, unless it is nil, gets the body of a good answer.
	read func(io.Reader) error
}

// do carries out an exchange. Its errors name the hub, and not the whole URL.
func (c *Client) do(ctx context.Context, e exchange) error {
	err := c.roundTrip(ctx, e)
	if err == nil {
		return nil
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = ErrTooSlow
	}
	return fmt.Errorf("the hub at %s: %w", c.hub, err)
}

func (c *Client) roundTrip(ctx context.Context, e exchange) error {
	if c.insecure {
		return errPlainHTTP
	}
	address := c.hub + "/v1/projects/" + url.PathEscape(e.project) + e.path
	request, err := http.NewRequestWithContext(ctx, e.method, address, e.body)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", e.contentType)
	if c.HasToken() {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}

	response, err := httpClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return readRefusal(response)
	}
	if e.read == nil {
		return nil
	}
	// The extra byte lets the reader of a layer see that it is too long.
	return e.read(io.LimitReader(response.Body, api.MaxLayerBytes+1))
}

// readRefusal tells the hub's own refusal from a proxy's answer, which must not pass for a verdict on a record.
func readRefusal(response *http.Response) error {
	refusal := api.Refusal{Status: response.StatusCode}
	body := io.LimitReader(response.Body, maxRefusalBytes)
	_ = json.NewDecoder(body).Decode(&refusal) // Any other body leaves the message empty.
	mayHaveBody := response.Request.Method != http.MethodHead
	if refusal.Message == "" && mayHaveBody {
		return foreignAnswer{status: response.StatusCode}
	}
	return refusal
}
