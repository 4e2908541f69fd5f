package rivals

import (
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/train"
)

// Jin20 has the model of the baseline jin20_safe, but is swept over every threshold and not only the safe one.
func init() {
	add(Technique{Name: "jin20", Columns: features.Jin20Columns(), Row: jin20Row, Forest: train.Jin20Forest})
}

func jin20Row(request infer.Request, history *features.History) []float64 {
	// After a failure, Jin20's second phase runs every build until one passes.
	if features.SubsequentFailure(history, request.Line) == 1 {
		return nil
	}
	return features.Jin20Row(request.Change)
}
