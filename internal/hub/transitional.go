// Package hub forwards to packages api and client, until its callers use those.
package hub

import (
	"context"

	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/client"
)

// These have moved.
type (
	Built       = api.Built
	Client      = client.Client
	Description = api.Description
	Environment = api.Environment
	Layer       = api.Layer
	Outcome     = api.Outcome
	Receipt     = api.Receipt
	Result      = api.Result
	Reusable    = api.Reusable
	Wanted      = api.Wanted
)

// These have moved.
const (
	BuildFailed   = api.BuildFailed
	MaxLayerBytes = api.MaxLayerBytes
	Passed        = api.Passed
	TestsFailed   = api.TestsFailed
	TokenVariable = api.TokenVariable
)

// These have moved.
var (
	CheckProject = api.CheckProject
	Nearest      = api.Nearest
	NewClient    = client.New
	StatusOf     = client.StatusOf
	TokenID      = api.TokenID
)

// Digest has moved.
func Digest[T any](value T) string { return api.Digest(value) }

// Get has moved.
func Get[Answer any](ctx context.Context, c *Client, path string) (Answer, error) {
	return client.Get[Answer](ctx, c, path)
}

// Post has moved.
func Post[Answer, Body any](ctx context.Context, c *Client, path string, body Body) (Answer, error) {
	return client.Post[Answer](ctx, c, path, body)
}
