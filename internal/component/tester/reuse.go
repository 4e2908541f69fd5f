package tester

import (
	"context"
	"net/http"

	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/client"
)

// reuseResults fills in the steps that have passed before, and returns the stored environment to start from.
// A failure is never reused: it may have been the other machine's fault, and is worth seeing again.
func (t *tester) reuseResults(ctx context.Context, steps []Step) (api.Environment, error) {
	reusable, err := t.askHub(ctx, steps)
	if err != nil {
		return api.Environment{}, err
	}

	passedProviders := map[string]bool{}
	for i := range steps {
		step := &steps[i]
		isSubject := i == len(steps)-1
		result := reusable.Results[step.Fingerprint]
		passed := result.Outcome == api.Passed && result.Description.Fingerprint() == step.Fingerprint
		if !passed || (isSubject && t.Again) {
			continue
		}

		t.markReused(step, result.Project)
		if !isSubject {
			passedProviders[step.Fingerprint] = true
		}
	}

	// The hub's choice is checked again, so that no layer is fetched unless it is of a provider that has passed.
	isUsable := func(fingerprint string) bool { return passedProviders[fingerprint] }
	return api.Nearest([]api.Environment{reusable.Nearest}, isUsable), nil
}

func (t *tester) markReused(step *Step, project string) {
	step.Outcome = api.Passed
	step.ReusedFrom = project
	step.Build = NotNeeded
	step.Tests = Reused
	if t.Graph.Components[step.Component].Test == "" {
		step.Tests = NoCommand
	}
}

// askHub returns what the hub has for some steps. If the hub is down, that is nothing, and it is not asked again.
func (t *tester) askHub(ctx context.Context, steps []Step) (api.Reusable, error) {
	if t.offline {
		return api.Reusable{}, nil
	}
	wanted := api.Wanted{Trust: t.Trust}
	for _, step := range steps {
		wanted.Fingerprints = append(wanted.Fingerprints, step.Fingerprint)
	}

	reusable, err := t.Hub.Reusable(ctx, wanted)
	if err == nil {
		return reusable, nil
	}
	if ctx.Err() != nil || isCallersMistake(err) {
		return api.Reusable{}, err
	}
	t.offline = true
	t.notef("building and testing everything, and publishing nothing: %v", err)
	return api.Reusable{}, nil
}

// isCallersMistake reports whether the hub has refused a request for a reason that the user must mend,
// such as a revoked token or a project that is not shared.
func isCallersMistake(err error) bool {
	status := client.StatusOf(err)
	return status >= http.StatusBadRequest && status < http.StatusRequestTimeout
}
