package tester

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/component/layers"
	"github.com/cisave/cisave/internal/hub"
)

// environment is the prefix, and the layers that have led to it. Each has a file, by its number.
type environment struct {
	layers    []hub.Layer
	signature layers.Signature
	// sent counts those that the tester's own project is known to have. unshareable means that a layer is missing.
	sent        int
	unshareable bool
}

func (t *Tester) layerFile(number int) string {
	return filepath.Join(t.Work, fmt.Sprint("layer-", number))
}

// provision starts from an empty prefix if the stored one cannot be had.
func (t *Tester) provision(ctx context.Context, stored hub.Environment) (*environment, error) {
	e := &environment{}
	if err := layers.Clear(t.prefix()); err != nil {
		return e, err
	}
	for _, layer := range stored.Layers {
		if err := t.fetch(ctx, e, stored.Project, layer); err != nil {
			t.notef("building the providers, since their environment cannot be used: %v", err)
			return &environment{}, errors.Join(ctx.Err(), layers.Clear(t.prefix()))
		}
	}
	return e, nil
}

func (t *Tester) fetch(ctx context.Context, e *environment, project string, layer hub.Layer) error {
	file, err := os.Create(t.layerFile(len(e.layers)))
	if err != nil {
		return err
	}
	defer file.Close()
	err = t.Hub.GetLayer(ctx, project, layer.Digest, file)
	if err == nil {
		e.signature, err = layers.Apply(file, layer.Digest, t.prefix())
	}
	e.layers = append(e.layers, layer)
	return err
}

// publish sends a new result, and the environment if it passed. It fails only if interrupted: the verdict stands without the hub.
func (t *Tester) publish(ctx context.Context, e *environment, step *Step, d hub.Description) error {
	if t.Hub == nil || t.readOnly {
		return nil
	}
	var err error
	if step.From == "" {
		_, err = hub.Post[hub.Receipt](ctx, t.Hub, "/results", hub.Result{
			Description: d, Outcome: step.Outcome, FailedTests: step.FailedTests, BuildSeconds: step.BuildSeconds, TestSeconds: step.TestSeconds,
		})
		step.Published = err == nil
	}
	if err == nil && step.Outcome == hub.Passed && !e.unshareable {
		err = t.publishLayer(ctx, e, step)
	}
	if status := hub.StatusOf(err); status == http.StatusUnauthorized || status == http.StatusForbidden {
		t.readOnly = true
		t.notef("publishing nothing: %v", err)
	} else if err != nil {
		e.unshareable = true
		t.notef("not all of %s is published: %v", step.Release, err)
	}
	return ctx.Err()
}

// publishLayer also copies the layers below to the tester's project, so that those who trust it need trust no other.
func (t *Tester) publishLayer(ctx context.Context, e *environment, step *Step) error {
	layer := hub.Layer{Fingerprint: step.Fingerprint, BuildSeconds: step.BuildSeconds}
	path := t.layerFile(len(e.layers))
	if err := atomicfile.Write(path, func(w io.Writer) (err error) {
		layer.Digest, e.signature, err = layers.Capture(w, t.prefix(), e.signature)
		return err
	}); err != nil {
		return err
	}
	for e.layers = append(e.layers, layer); e.sent < len(e.layers); e.sent++ {
		var err error
		step.LayerBytes, err = t.upload(ctx, e.layers[e.sent].Digest, t.layerFile(e.sent))
		if err != nil {
			return err
		}
	}
	_, err := hub.Post[hub.Receipt](ctx, t.Hub, "/environments", hub.Environment{Layers: e.layers})
	return err
}

func (t *Tester) upload(ctx context.Context, digest, path string) (size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return 0, err
	} else if info.Size() > hub.MaxLayerBytes {
		return 0, fmt.Errorf("its layer is larger than the hub's limit of %d GiB", hub.MaxLayerBytes>>30)
	}
	return info.Size(), t.Hub.PutLayer(ctx, digest, file)
}
