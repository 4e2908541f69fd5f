package server

import (
	"context"
	"net/http"
	"regexp"
	"strings"

	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/store"
)

// right is what a route calls for.
type right int

const (
	// write takes one of the project's own tokens that may write.
	write right = iota
	// readRuns takes any of the project's own tokens, unless the project is public.
	readRuns
	// readComponents is like readRuns, but a token of a project that it is shared with will also do.
	readComponents
)

// authorise refuses a request that lacks a right. It sets the request's caller, and resolves [api.OwnProject].
// It answers alike for a private project and for one that does not exist.
func (s *server) authorise(r *request, needs right) error {
	token, err := s.authenticate(r)
	if err != nil {
		return err
	}
	r.caller = token.Project
	if r.project == api.OwnProject {
		r.project = r.caller
	}

	allowed, err := s.hasRight(r.Context(), token, r.project, needs)
	switch {
	case err != nil || allowed:
		return err
	case r.caller == "":
		const message = "this needs a token, in %s; without one, a public project can be read at /projects/NAME"
		return api.Refuse(http.StatusUnauthorized, message, api.TokenVariable)
	case r.project == r.caller:
		return api.Refuse(http.StatusForbidden, api.OnlyReads)
	default:
		// This is not 403, on which a job gives up its record, since the address may be what is wrong.
		const message = "the token is for the project %s, which may not do this to the one named"
		return api.Refuse(http.StatusNotFound, message, r.caller)
	}
}

// authenticate returns the zero Token for a request that has none.
func (s *server) authenticate(r *request) (store.Token, error) {
	header := r.Header.Get("Authorization")
	if header == "" {
		return store.Token{}, nil
	}
	scheme, secret, _ := strings.Cut(header, " ")
	token, err := s.store.TokenOf(r.Context(), secret)
	if err != nil {
		return store.Token{}, err
	}
	if token.Project == "" || !strings.EqualFold(scheme, "Bearer") {
		return store.Token{}, api.Refuse(http.StatusUnauthorized, "the token is unknown or revoked")
	}
	return token, nil
}

func (s *server) hasRight(ctx context.Context, token store.Token, project string, needs right) (bool, error) {
	isOwnProject := token.Project != "" && token.Project == project
	isPossibleName := api.CheckProject(project) == nil
	switch {
	case needs == write:
		return isOwnProject && token.Access == store.Write, nil
	case isOwnProject:
		return true, nil
	case !isPossibleName:
		return false, nil
	case needs == readRuns:
		return s.store.IsPublic(ctx, project)
	default:
		return s.store.Sees(ctx, token.Project, project)
	}
}

var tokenIDPattern = regexp.MustCompile(`^[0-9a-f]{12}$`)

func (s *server) tokenStanding(r *request) (api.TokenStanding, error) {
	id := r.PathValue("id")
	if !tokenIDPattern.MatchString(id) {
		return api.TokenStanding{}, invalid("a token's ID has 12 hexadecimal digits")
	}
	return s.store.Standing(r.Context(), r.project, id)
}
