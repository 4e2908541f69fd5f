package importing

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/hybrid"
	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/models"
)

// ConvertModel reads a LightGBM or XGBoost model, and writes it to out as the LightGBM text that cisave stores.
func ConvertModel(path, out string) error {
	model, err := models.Load(path)
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(out, model.Text())
}

// ModelOptions says which model of which bundle to replace.
type ModelOptions struct {
	// Bundle is a bundle's folder. One that does not exist starts as a copy of the embedded bundle.
	Bundle string
	Role   models.Role
	// Threshold is the new model's threshold. If it is nil, a gate follows a recall, and any other model takes over
	// the threshold of the one that it replaces.
	Threshold *float64
	// TrainedOn, unless empty, is the table or the dataset that the model has learnt from.
	TrainedOn string
	// CalibrateOn, unless empty, is a dataset. The model is calibrated on what Filter keeps of it.
	CalibrateOn store.Dataset
	Filter      datasets.Filter
}

// ErrEmbeddedBundle means that the bundle to change was the one inside the program.
var ErrEmbeddedBundle = errors.New(
	"the embedded bundle cannot be changed; name a folder, which will start as a copy of it")

// ReplaceModel puts a LightGBM or XGBoost model in a bundle, unless cisave could not then decide with that bundle.
// It opens the bundle with [OpenOrStartBundle].
func ReplaceModel(path string, options ModelOptions, notef func(format string, args ...any)) error {
	model, err := models.Load(path)
	if err != nil {
		return err
	}
	bundle, err := OpenOrStartBundle(options.Bundle, notef)
	if err != nil {
		return err
	}

	if slices.Contains(hybrid.ModelsBehind(bundle.Gate.Model.Features()), options.Role) {
		const text = "the gate in %s reads the output of %s, and would be served other features than it was " +
			"trained on; import into another folder, and then train and import the gate again"
		return fmt.Errorf(text, options.Bundle, options.Role)
	}
	bundle.Replace(options.Role, model, options.thresholdIn(bundle))
	// The engine's error starts with the role that the model does not fit.
	if _, err := infer.NewEngine(bundle); err != nil {
		return fmt.Errorf("%s cannot serve as %w", path, err)
	}

	member := bundle.Member(options.Role)
	if options.TrainedOn != "" {
		member.Training, err = readTraining(options.TrainedOn, bundle, model)
		if err != nil {
			return err
		}
	}
	if options.CalibrateOn != "" {
		if err := calibrate(bundle, options, notef); err != nil {
			return err
		}
	}
	return bundle.Save(options.Bundle)
}

// OpenOrStartBundle opens a bundle that is to be changed and saved again. If its folder is missing or empty, it tells
// notef and returns the embedded bundle.
func OpenOrStartBundle(dir string, notef func(format string, args ...any)) (*models.Bundle, error) {
	if dir == models.DefaultBundle {
		return nil, ErrEmbeddedBundle
	}
	if entries, err := os.ReadDir(dir); errors.Is(err, fs.ErrNotExist) || (err == nil && len(entries) == 0) {
		notef("%s holds no bundle yet; starting from the embedded bundle", dir)
		return models.Open(models.DefaultBundle)
	}
	return models.Open(dir)
}

func (o ModelOptions) thresholdIn(bundle *models.Bundle) float64 {
	const followRecall = 0

	switch {
	case o.Threshold != nil:
		return *o.Threshold
	case o.Role == models.Gate:
		return followRecall
	default:
		return bundle.Member(o.Role).Threshold
	}
}
