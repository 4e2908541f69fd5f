package server

import (
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/cisave/cisave/internal/component/planner"
	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/store"
)

// maxTrustedProjects bounds the look-ups that one request can cause.
const maxTrustedProjects = 32

func (s *server) addResult(r *request, result api.Result) (api.Receipt, error) {
	if !isValidResult(result) {
		const message = "a result needs an outcome, and from 1 to %d components with names and versions"
		return api.Receipt{}, invalid(message, planner.MaxComponents)
	}
	result.Project = r.project
	result.At = time.Now().UTC()
	err := s.store.AddResult(r.Context(), result)
	return api.Receipt{ID: result.Description.Fingerprint(), New: true}, err
}

func isValidResult(result api.Result) bool {
	for _, built := range result.Description.Components {
		if !planner.IsName(built.Name) || !planner.IsName(built.Version) {
			return false
		}
	}
	outcomes := []api.Outcome{api.Passed, api.BuildFailed, api.TestsFailed}
	return isComponentCount(len(result.Description.Components)) && slices.Contains(outcomes, result.Outcome)
}

func (s *server) addEnvironment(r *request, environment api.Environment) (api.Receipt, error) {
	if !isValidEnvironment(environment) {
		const message = "an environment needs from 1 to %d layers, each with a digest and a fingerprint"
		return api.Receipt{}, invalid(message, planner.MaxComponents)
	}
	environment.Project = r.project
	err := s.store.AddEnvironment(r.Context(), environment)
	if errors.Is(err, store.ErrNoLayer) {
		return api.Receipt{}, invalid("the project lacks one of the layers; store those first")
	}
	top := environment.Layers[len(environment.Layers)-1]
	return api.Receipt{ID: top.Fingerprint, New: true}, err
}

func isValidEnvironment(environment api.Environment) bool {
	for _, layer := range environment.Layers {
		if !digestPattern.MatchString(layer.Digest) || !digestPattern.MatchString(layer.Fingerprint) {
			return false
		}
	}
	return isComponentCount(len(environment.Layers))
}

func (s *server) reusable(r *request, wanted api.Wanted) (api.Reusable, error) {
	if !isValidWanted(wanted) {
		const message = "it takes from 1 to %d fingerprints, and at most %d projects to trust"
		return api.Reusable{}, invalid(message, planner.MaxComponents, maxTrustedProjects)
	}
	for _, project := range wanted.Trust {
		if err := s.checkShared(r, project); err != nil {
			return api.Reusable{}, err
		}
	}
	projects := slices.Concat(wanted.Trust, []string{r.project})
	return s.store.Reusable(r.Context(), projects, wanted.Fingerprints)
}

func isValidWanted(wanted api.Wanted) bool {
	for _, fingerprint := range wanted.Fingerprints {
		if !digestPattern.MatchString(fingerprint) {
			return false
		}
	}
	return isComponentCount(len(wanted.Fingerprints)) && len(wanted.Trust) <= maxTrustedProjects
}

// checkShared refuses to trust a project whose components the caller may not read.
func (s *server) checkShared(r *request, project string) error {
	if err := api.CheckProject(project); err != nil {
		return invalid("%v", err)
	}
	sees, err := s.store.Sees(r.Context(), r.caller, project)
	if err != nil || sees {
		return err
	}
	const message = "no project %s is shared with this one; on the hub, run `cisave-hub project %[1]s --share-with %s`"
	return api.Refuse(http.StatusNotFound, message, project, r.project)
}

func isComponentCount(count int) bool { return count >= 1 && count <= planner.MaxComponents }
