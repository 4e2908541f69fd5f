package api

import (
	"crypto/sha256"
	"fmt"
	"time"
)

// TokenVariable is the environment variable that holds a client's token.
// A token is never given as a flag, which other users of a machine could read.
const TokenVariable = "CISAVE_HUB_TOKEN"

// TokenID returns the name under which a hub lists a token. It is no secret.
func TokenID(secret string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(secret))) }

// Role is what a token is, or was, to the project that asks about it.
type Role string

// The roles.
const (
	Writer       Role = "writer"
	Reader       Role = "reader"
	OtherProject Role = "other_project"
	Unknown      Role = "unknown"
)

// TokenStanding tells a job whether it may send the runs that another token left in its outbox.
type TokenStanding struct {
	// Project is the one that asks.
	Project string `json:"project"`
	Role    Role   `json:"role"`
	// RevokedAt is zero unless the token is one of that project's, and has been revoked.
	RevokedAt time.Time `json:"revoked_at,omitzero"`
}
