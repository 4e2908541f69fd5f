// Package users tells the team of a component, the provider, about the components that are built on it, its users.
// It answers two questions: which of the users' tests a change calls for (coverage.go), and whether a version
// of the provider broke any user (verdicts.go).
//
// The hub's server works out the answers with these functions, and a client asks for them through [Provider].
// They are apart from packages api and client because they need component code, which cisave does not link.
package users

import (
	"context"
	"net/url"

	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/client"
)

// Provider asks a hub about the users of one component. It sees the projects that are public or shared with its own.
type Provider struct {
	Client *client.Client
	Name   string
}

func (p Provider) path(below string) string { return "/providers/" + p.Name + below }

// SetCoverage replaces one user's coverage of the provider.
func (p Provider) SetCoverage(ctx context.Context, coverage Coverage) error {
	_, err := client.Post[api.Receipt](ctx, p.Client, p.path("/coverage"), coverage)
	return err
}

// Covered lists the coverage that the hub has of the provider.
func (p Provider) Covered(ctx context.Context) ([]Covered, error) {
	return client.Get[[]Covered](ctx, p.Client, p.path("/coverage"))
}

// Affected returns the tests that a change calls for, of each user whose coverage the hub has.
func (p Provider) Affected(ctx context.Context, change Change) ([]Rerun, error) {
	return client.Post[[]Rerun](ctx, p.Client, p.path("/affected"), change)
}

// Verdicts returns the users' results on a version of the provider, as the function [Verdicts] finds them.
func (p Provider) Verdicts(ctx context.Context, version string) ([]Verdict, error) {
	return client.Get[[]Verdict](ctx, p.Client, p.path("/users?version="+url.QueryEscape(version)))
}
