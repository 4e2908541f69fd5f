package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/cisave/cisave/internal/hub/api"
)

// Access is what a token may do in its project.
type Access string

// A token that may write may also read.
const (
	Read  Access = "read"
	Write Access = "write"
)

// Token describes a token. The secret itself is not kept.
type Token struct {
	// ID is the start of the secret's hash, as [api.TokenID] gives it.
	ID      string `json:"id"`
	Project string `json:"project"`
	Access  Access `json:"access"`
	Label   string `json:"label"`
	// CreatedAt is in Unix seconds.
	CreatedAt int64 `json:"created_at"`
}

const selectTokens = "SELECT substr(hash, 1, 12), project, access, label, created_at FROM tokens "

func scanToken(r row) (Token, error) {
	var token Token
	err := r.Scan(&token.ID, &token.Project, &token.Access, &token.Label, &token.CreatedAt)
	return token, err
}

// hash returns SHA-256 in hexadecimal. That is enough for a token, whose 130 random bits need no salt.
func hash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// CreateToken returns the secret of a new token, and makes the project if it is new.
func (s *Store) CreateToken(ctx context.Context, project string, access Access, label string) (string, error) {
	const addProject = "INSERT INTO projects VALUES ($1, false) ON CONFLICT DO NOTHING"
	if _, err := s.db.ExecContext(ctx, addProject, project); err != nil {
		return "", err
	}
	secret := "cisave_" + rand.Text()
	const addToken = "INSERT INTO tokens VALUES ($1, $2, $3, $4, $5)"
	_, err := s.db.ExecContext(ctx, addToken, hash(secret), project, string(access), label, time.Now().Unix())
	return secret, err
}

// TokenOf returns the token with a secret, or the zero Token if the secret is unknown or revoked.
func (s *Store) TokenOf(ctx context.Context, secret string) (Token, error) {
	token, err := scanToken(s.db.QueryRowContext(ctx, selectTokens+"WHERE hash = $1", hash(secret)))
	if errors.Is(err, sql.ErrNoRows) {
		return Token{}, nil
	}
	return token, err
}

// Tokens lists the tokens that have not been revoked, by project and age.
func (s *Store) Tokens(ctx context.Context) ([]Token, error) {
	return queryAll(ctx, s.db, scanToken, selectTokens+"ORDER BY project, created_at, hash")
}

// Revoke takes effect on the next request. The hub remembers what the token could do, for [Store.Standing].
func (s *Store) Revoke(ctx context.Context, id string) error {
	return s.write(ctx, func(tx *sql.Tx) error {
		var fullHash, project, access string
		const remove = "DELETE FROM tokens WHERE substr(hash, 1, 12) = $1 RETURNING hash, project, access"
		err := tx.QueryRowContext(ctx, remove, id).Scan(&fullHash, &project, &access)
		if errors.Is(err, sql.ErrNoRows) {
			return errors.New("there is no token with that ID; `cisave-hub token list` shows them")
		}
		if err != nil {
			return err
		}
		const remember = "INSERT INTO revoked_tokens VALUES ($1, $2, $3, $4)"
		_, err = tx.ExecContext(ctx, remember, fullHash, project, access, time.Now().UnixNano())
		return err
	})
}

// Standing says what the token with an ID is to a project, or was until it was revoked.
func (s *Store) Standing(ctx context.Context, project, id string) (api.TokenStanding, error) {
	const query = `SELECT project, access, 0 FROM tokens WHERE substr(hash, 1, 12) = $1
		UNION ALL SELECT project, access, revoked_at FROM revoked_tokens WHERE substr(hash, 1, 12) = $1`
	var owner string
	var access Access
	var revokedAt int64
	err := s.db.QueryRowContext(ctx, query, id).Scan(&owner, &access, &revokedAt)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return api.TokenStanding{Project: project, Role: api.Unknown}, nil
	case err != nil:
		return api.TokenStanding{}, err
	case owner != project:
		return api.TokenStanding{Project: project, Role: api.OtherProject}, nil
	}
	standing := api.TokenStanding{Project: project, Role: api.Reader}
	if access == Write {
		standing.Role = api.Writer
	}
	if revokedAt != 0 {
		standing.RevokedAt = time.Unix(0, revokedAt).UTC()
	}
	return standing, nil
}
