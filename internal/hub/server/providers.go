package server

import (
	"github.com/cisave/cisave/internal/component/planner"
	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/users"
	"github.com/cisave/cisave/internal/repo/git"
)

// withProvider checks the provider's name in the path before it calls a handler.
func withProvider(handle handler) handler {
	return func(r *request) error {
		if !planner.IsName(r.provider()) {
			return invalid("a provider's name has letters, digits and . _ + -")
		}
		return handle(r)
	}
}

func (r *request) provider() string { return r.PathValue("provider") }

func (s *server) setCoverage(r *request, coverage users.Coverage) (api.Receipt, error) {
	if !planner.IsName(coverage.User) || !git.IsObjectID(coverage.Commit) || len(coverage.Tests) == 0 {
		return api.Receipt{}, invalid("coverage needs its user's name, the provider's whole commit ID, and a test")
	}
	coverage.Project = r.project
	err := s.store.SetCoverage(r.Context(), r.provider(), coverage)
	return api.Receipt{ID: coverage.Commit, New: true}, err
}

func (s *server) covered(r *request) ([]users.Covered, error) {
	return s.store.Covered(r.Context(), r.caller, r.provider())
}

// affected reads the users' coverage one at a time, since each may be large.
func (s *server) affected(r *request, change users.Change) ([]users.Rerun, error) {
	all, err := s.covered(r)
	if err != nil {
		return nil, err
	}
	reruns := []users.Rerun{}
	for _, covered := range all {
		coverage, err := s.store.Coverage(r.Context(), r.provider(), covered)
		if err != nil {
			return nil, err
		}
		reruns = append(reruns, coverage.Rerun(change))
	}
	return reruns, nil
}

func (s *server) verdicts(r *request) ([]users.Verdict, error) {
	results, err := s.store.ResultsUsing(r.Context(), r.caller, r.provider())
	if err != nil {
		return nil, err
	}
	return users.Verdicts(results, r.provider(), r.URL.Query().Get("version")), nil
}
