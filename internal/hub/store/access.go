package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/cisave/cisave/internal/hub"
)

// Access is what a token may do in its project.
type Access string

// To write includes to read.
const (
	Read  Access = "read"
	Write Access = "write"
)

// Token describes one. The secret itself is not kept.
type Token struct {
	// ID is the start of its hash.
	ID        string `json:"id"`
	Project   string `json:"project"`
	Access    Access `json:"access"`
	Label     string `json:"label"`
	CreatedAt int64  `json:"created_at"`
}

const selectTokens = "SELECT substr(hash, 1, 12), project, access, label, created_at FROM tokens "

func tokenFields(t *Token) []any { return []any{&t.ID, &t.Project, &t.Access, &t.Label, &t.CreatedAt} }

// hash needs no salt or slowness for a token, which has 130 random bits.
func hash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// CreateToken returns the secret, and makes the project if it is new.
func (s *Store) CreateToken(ctx context.Context, project string, access Access, label string) (string, error) {
	secret := "cisave_" + rand.Text()
	_, err := s.change(ctx, "INSERT INTO projects VALUES ($1, false) ON CONFLICT DO NOTHING", project)
	if err == nil {
		_, err = s.change(ctx, "INSERT INTO tokens VALUES ($1, $2, $3, $4, $5)", hash(secret), project, string(access), label, time.Now().Unix())
	}
	return secret, err
}

// TokenOf returns the zero Token for a secret that is unknown.
func (s *Store) TokenOf(ctx context.Context, secret string) (Token, error) {
	tokens, err := collect(ctx, s, tokenFields, selectTokens+"WHERE hash = $1", hash(secret))
	return append(tokens, Token{})[0], err
}

// Tokens lists them all.
func (s *Store) Tokens(ctx context.Context) ([]Token, error) {
	return collect(ctx, s, tokenFields, selectTokens+"ORDER BY project, created_at, hash")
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
func (s *Store) Standing(ctx context.Context, project, id string) (hub.TokenStanding, error) {
	const query = `SELECT project, access, 0 FROM tokens WHERE substr(hash, 1, 12) = $1
		UNION ALL SELECT project, access, revoked_at FROM revoked_tokens WHERE substr(hash, 1, 12) = $1`
	var owner string
	var access Access
	var revokedAt int64
	err := s.db.QueryRowContext(ctx, query, id).Scan(&owner, &access, &revokedAt)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return hub.TokenStanding{Project: project, Role: hub.Unknown}, nil
	case err != nil:
		return hub.TokenStanding{}, err
	case owner != project:
		return hub.TokenStanding{Project: project, Role: hub.OtherProject}, nil
	}
	standing := hub.TokenStanding{Project: project, Role: hub.Reader}
	if access == Write {
		standing.Role = hub.Writer
	}
	if revokedAt != 0 {
		standing.RevokedAt = time.Unix(0, revokedAt).UTC()
	}
	return standing, nil
}

// Project says who else may read one.
type Project struct {
	Name   string `json:"name"`
	Public bool   `json:"public"`
	// SharedWith lists the projects whose tokens may read its results, environments and coverage.
	SharedWith []string `json:"shared_with"`
}

// Project fails if there is none of the name.
func (s *Store) Project(ctx context.Context, name string) (Project, error) {
	found, err := collect(ctx, s, func(p *Project) []any { return []any{&p.Name, &p.Public} }, "SELECT name, public FROM projects WHERE name = $1", name)
	if err != nil {
		return Project{}, err
	} else if len(found) == 0 {
		return Project{}, fmt.Errorf("there is no project %q; `cisave-hub token create` makes one", name)
	}
	found[0].SharedWith, err = collect(ctx, s, whole[string], "SELECT reader FROM shares WHERE project = $1 ORDER BY reader", name)
	return found[0], err
}

// SetPublic lets anyone read a project, or stops that.
func (s *Store) SetPublic(ctx context.Context, project string, public bool) error {
	_, err := s.change(ctx, "UPDATE projects SET public = $1 WHERE name = $2", public, project)
	return err
}

// Share lets a reader see a project's components, or stops that.
func (s *Store) Share(ctx context.Context, project, reader string, shared bool) error {
	statement := "DELETE FROM shares WHERE project = $1 AND reader = $2"
	if shared {
		statement = "INSERT INTO shares VALUES ($1, $2) ON CONFLICT DO NOTHING"
	}
	_, err := s.change(ctx, statement, project, reader)
	return err
}

// IsPublic is false for a project that does not exist.
func (s *Store) IsPublic(ctx context.Context, project string) (bool, error) {
	found, err := collect(ctx, s, whole[string], "SELECT name FROM projects WHERE name = $1 AND public", project)
	return len(found) > 0, err
}

// visible holds for the projects whose components $1, a project or nothing, may read.
const visible = " IN (SELECT name FROM projects WHERE public OR name = $1 UNION SELECT project FROM shares WHERE reader = $1)"

// Sees reports whether a reader, which is empty without a token, may read a project's components.
func (s *Store) Sees(ctx context.Context, reader, project string) (bool, error) {
	found, err := collect(ctx, s, whole[string], "SELECT name FROM projects WHERE name = $2 AND name"+visible, reader, project)
	return len(found) > 0, err
}
