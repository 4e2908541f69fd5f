package trees

import (
	"fmt"
	"strconv"

	"github.com/cisave/cisave/models"
)

// Learner is a way to fit trees. [ForestSettings] and [BoostSettings] are learners.
type Learner interface {
	// Check reports a setting that is out of range. Fit does so too, but Check needs no data.
	Check() error
	Fit(data *Data) (*models.Ensemble, error)
}

// maxTrees keeps a mistyped number from exhausting memory.
const maxTrees = 100_000

// checkShape checks the settings that both learners have.
func checkShape(trees, maxDepth, minLeafRows int) error {
	switch {
	case trees < 1 || trees > maxTrees:
		return fmt.Errorf("the number of trees is %d; it must be from 1 to %d", trees, maxTrees)
	case maxDepth < 0:
		return fmt.Errorf("the depth is %d; it must be positive, or 0 for no limit", maxDepth)
	case minLeafRows < 1:
		return fmt.Errorf("the fewest rows in a leaf is %d; it must be at least 1", minLeafRows)
	}
	return nil
}

// roundLeaf rounds a leaf's value to seven significant digits, which halves the size of a model file.
func roundLeaf(value float64) float64 {
	const digits = 7
	text := strconv.FormatFloat(value, 'g', digits, 64)
	rounded, _ := strconv.ParseFloat(text, 64) // A formatted number always parses.
	return rounded
}
