package experiments

import (
	"context"
	"encoding/json"
	"io"
	"path/filepath"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/report"
	"github.com/cisave/cisave/models"
)

// Compare evaluates two bundles in the same way, into the folders a and b. It writes comparison.json and a report.
func (w Workspace) Compare(ctx context.Context, evaluation Evaluation, a, b string) (*eval.Comparison, error) {
	// It is better to learn now than after the first replay that the second bundle cannot be read.
	if _, err := models.Open(b); err != nil {
		return nil, err
	}
	var trials [2][]eval.Trials
	var fingerprint string
	for i, side := range []struct{ folder, model string }{{"a", a}, {"b", b}} {
		own := w
		own.OutDir = filepath.Join(w.OutDir, side.folder)
		own.Notef = func(format string, args ...any) { w.Notef(side.folder+": "+format, args...) }
		evaluation.Model = side.model
		metrics, sideTrials, err := own.evaluate(ctx, evaluation)
		if err != nil {
			return nil, err
		}
		trials[i] = sideTrials
		fingerprint = metrics.Fingerprint
	}

	comparison := eval.Compare(trials[0], trials[1], evaluation.Target)
	comparison.A = a
	comparison.B = b
	page := report.Comparison(comparison)
	page.Provenance = report.NewProvenance(w.Command, evaluation.Conditions.Seed, fingerprint, w.Release)
	writeJSON := func(out io.Writer) error { return json.NewEncoder(out).Encode(comparison) }
	return comparison, w.writeBefore("comparison.json", writeJSON, func() error { return page.Write(w.OutDir) })
}
