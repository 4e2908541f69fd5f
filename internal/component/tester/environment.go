package tester

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/cisave/cisave/internal/component/layers"
	"github.com/cisave/cisave/internal/hub/api"
)

// An environment is the state of the prefix while one configuration is tested.
type environment struct {
	// layers holds those that lead from an empty folder to the prefix. Each is also in a file; see layerFile.
	layers []api.Layer
	// tree describes the prefix as it was after the last of them.
	tree layers.Tree
	// uploaded counts the first layers, which the tester's own project is known to have.
	uploaded int
	// unshareable is set once publishing has failed. A layer may then be missing, so later ones would be of no use.
	unshareable bool
}

// has reports whether the component with a fingerprint is installed by one of the layers.
func (e *environment) has(fingerprint string) bool {
	return slices.ContainsFunc(e.layers, func(layer api.Layer) bool { return layer.Fingerprint == fingerprint })
}

// layerFile is where the environment's layer with an index is kept.
func (t *tester) layerFile(index int) string {
	return filepath.Join(t.WorkDir, fmt.Sprintf("layer-%d", index))
}

// prepareEnvironment makes the prefix a copy of a stored environment. If that cannot be had, the prefix is empty.
func (t *tester) prepareEnvironment(ctx context.Context, stored api.Environment) (*environment, error) {
	if err := layers.Clear(t.prefix()); err != nil {
		return nil, err
	}

	env := &environment{}
	for _, layer := range stored.Layers {
		if err := t.fetchLayer(ctx, env, stored.Project, layer); err != nil {
			t.notef("building the providers, since their environment cannot be used: %v", err)
			return &environment{}, errors.Join(ctx.Err(), layers.Clear(t.prefix()))
		}
	}
	return env, nil
}

// fetchLayer downloads a project's layer, and applies it to the prefix.
func (t *tester) fetchLayer(ctx context.Context, env *environment, project string, layer api.Layer) error {
	file, err := os.Create(t.layerFile(len(env.layers)))
	if err != nil {
		return err
	}
	defer file.Close()
	if err := t.Hub.GetLayer(ctx, project, layer.Digest, file); err != nil {
		return err
	}

	tree, err := layers.Apply(file, layer.Digest, t.prefix())
	if err != nil {
		return err
	}
	env.tree = tree
	env.layers = append(env.layers, layer)
	return nil
}

// captureLayer adds to the environment a layer of what a step has installed in the prefix.
func (t *tester) captureLayer(env *environment, step *Step) error {
	digest, tree, err := layers.CaptureToFile(t.layerFile(len(env.layers)), t.prefix(), env.tree)
	if err != nil {
		return err
	}
	env.tree = tree
	env.layers = append(env.layers, api.Layer{
		Fingerprint:  step.Fingerprint,
		Digest:       digest,
		BuildSeconds: step.BuildSeconds,
	})
	return nil
}
