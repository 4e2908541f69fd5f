// Package hub forwards to package api, until its last caller uses that.
package hub

import "github.com/cisave/cisave/internal/hub/api"

// TokenVariable has moved.
const TokenVariable = api.TokenVariable
