package client

import (
	"context"
	"io"
	"net/http"
	"net/url"

	"github.com/cisave/cisave/internal/hub/api"
)

// AddResult stores a result, in place of the project's earlier one for the same description.
func (c *Client) AddResult(ctx context.Context, result api.Result) error {
	_, err := Post[api.Receipt](ctx, c, "/results", result)
	return err
}

// AddEnvironment stores an environment. The project must have its layers already.
func (c *Client) AddEnvironment(ctx context.Context, environment api.Environment) error {
	_, err := Post[api.Receipt](ctx, c, "/environments", environment)
	return err
}

// Reusable asks which results and which environment can be reused.
func (c *Client) Reusable(ctx context.Context, wanted api.Wanted) (api.Reusable, error) {
	return Post[api.Reusable](ctx, c, "/reusable", wanted)
}

// PutLayer stores a layer, unless the project has it.
func (c *Client) PutLayer(ctx context.Context, digest string, layer io.Reader) error {
	ctx, stop := context.WithTimeout(ctx, api.LayerTimeout)
	defer stop()
	err := c.do(ctx, layerExchange(http.MethodHead, c.project, digest))
	if StatusOf(err) != http.StatusNotFound {
		return err
	}
	upload := layerExchange(http.MethodPut, c.project, digest)
	upload.body = io.NopCloser(layer) // Package http would otherwise close the caller's file.
	return c.do(ctx, upload)
}

// GetLayer copies a layer of any project that the client may read. The caller checks its digest.
func (c *Client) GetLayer(ctx context.Context, project, digest string, into io.Writer) error {
	ctx, stop := context.WithTimeout(ctx, api.LayerTimeout)
	defer stop()
	download := layerExchange(http.MethodGet, project, digest)
	download.read = func(layer io.Reader) error {
		_, err := io.Copy(into, layer)
		return err
	}
	return c.do(ctx, download)
}

func layerExchange(method, project, digest string) exchange {
	return exchange{
		method:      method,
		project:     project,
		path:        "/layers/" + url.PathEscape(digest),
		contentType: "application/octet-stream",
	}
}
