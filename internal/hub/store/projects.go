package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// Project says who, besides its own tokens, may read a project.
type Project struct {
	Name string `json:"name"`
	// Public means that anyone may read all of it.
	Public bool `json:"public"`
	// SharedWith lists the projects whose tokens may read its results, environments and coverage.
	SharedWith []string `json:"shared_with"`
}

// Project returns the project of a name, and fails if there is none.
func (s *Store) Project(ctx context.Context, name string) (Project, error) {
	project := Project{Name: name}
	err := s.db.QueryRowContext(ctx, "SELECT public FROM projects WHERE name = $1", name).Scan(&project.Public)
	if errors.Is(err, sql.ErrNoRows) {
		return Project{}, fmt.Errorf("there is no project %q; `cisave-hub token create` makes one", name)
	}
	if err != nil {
		return Project{}, err
	}
	const query = "SELECT reader FROM shares WHERE project = $1 ORDER BY reader"
	project.SharedWith, err = queryAll(ctx, s.db, scanString, query, name)
	return project, err
}

// SetPublic lets anyone read a project, or stops that.
func (s *Store) SetPublic(ctx context.Context, project string, public bool) error {
	_, err := s.db.ExecContext(ctx, "UPDATE projects SET public = $1 WHERE name = $2", public, project)
	return err
}

// Share lets another project, the reader, see a project's components, or stops that.
func (s *Store) Share(ctx context.Context, project, reader string, shared bool) error {
	statement := "DELETE FROM shares WHERE project = $1 AND reader = $2"
	if shared {
		statement = "INSERT INTO shares VALUES ($1, $2) ON CONFLICT DO NOTHING"
	}
	_, err := s.db.ExecContext(ctx, statement, project, reader)
	return err
}

// IsPublic reports whether a project exists and is public.
func (s *Store) IsPublic(ctx context.Context, project string) (bool, error) {
	return s.exists(ctx, "SELECT name FROM projects WHERE name = $1 AND public", project)
}

// visibleProjects is a subquery for the projects whose components the reader $1 may see.
const visibleProjects = `(SELECT name FROM projects WHERE public OR name = $1
	UNION SELECT project FROM shares WHERE reader = $1)`

// Sees reports whether a reader may see a project's components. The reader is a project, or empty without a token.
func (s *Store) Sees(ctx context.Context, reader, project string) (bool, error) {
	return s.exists(ctx, "SELECT name FROM projects WHERE name = $2 AND name IN "+visibleProjects, reader, project)
}
