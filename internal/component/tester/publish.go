package tester

import (
	"context"
	"fmt"
	"net/http"
	"os"

	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/client"
)

// publish sends the hub what a step has produced. The step's outcome stands whether or not that works,
// so trouble with the hub is only noted, and the one error that publish returns is an interruption.
func (t *tester) publish(ctx context.Context, step *Step, description api.Description, env *environment) error {
	if t.offline || t.readOnly {
		return nil
	}

	err := t.sendStep(ctx, step, description, env)
	status := client.StatusOf(err)
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		t.readOnly = true
		t.notef("publishing nothing: %v", err)
	case err != nil:
		env.unshareable = true
		t.notef("not all of %s is published: %v", step.Release, err)
	}
	return ctx.Err()
}

// sendStep sends a step's result if it is new, and the environment if the step has passed.
func (t *tester) sendStep(ctx context.Context, step *Step, description api.Description, env *environment) error {
	if step.ReusedFrom == "" {
		result := api.Result{
			Description:  description,
			Outcome:      step.Outcome,
			FailedTests:  step.FailedTests,
			BuildSeconds: step.BuildSeconds,
			TestSeconds:  step.TestSeconds,
		}
		if err := t.Hub.AddResult(ctx, result); err != nil {
			return err
		}
		step.Published = true
	}

	if step.Outcome != api.Passed || env.unshareable {
		return nil
	}
	if err := t.captureLayer(env, step); err != nil {
		return err
	}
	return t.sendEnvironment(ctx, env, step)
}

// sendEnvironment uploads the step's layer, which is the environment's last, and then the list of layers.
// It also uploads those that came from another project, so that whoever trusts this project need trust no other.
func (t *tester) sendEnvironment(ctx context.Context, env *environment, step *Step) error {
	for env.uploaded < len(env.layers) {
		var err error
		step.LayerBytes, err = t.uploadLayer(ctx, env.layers[env.uploaded].Digest, t.layerFile(env.uploaded))
		if err != nil {
			return err
		}
		env.uploaded++
	}

	return t.Hub.AddEnvironment(ctx, api.Environment{Layers: env.layers})
}

func (t *tester) uploadLayer(ctx context.Context, digest, path string) (size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}

	if info.Size() > api.MaxLayerBytes {
		const gibibyte = 1 << 30
		return 0, fmt.Errorf("its layer is larger than the hub's limit of %d GiB", api.MaxLayerBytes/gibibyte)
	}
	return info.Size(), t.Hub.PutLayer(ctx, digest, file)
}
