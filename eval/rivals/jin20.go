package rivals

import (
	"github.com/cisave/cisave/features"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/train"
)

// Jin20 is jin20_safe at every threshold.
func init() {
	add(Technique{Name: "jin20", Columns: features.Jin20Columns(), Forest: train.Jin20Forest, Row: func(request infer.Request, history *features.History) []float64 {
		if features.SubsequentFailure(history, request.Line) == 1 {
			return nil // Its second phase runs every build until one passes.
		}
		return features.Jin20Row(request.Change)
	}})
}
