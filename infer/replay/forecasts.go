package replay

import (
	"math"

	"github.com/cisave/cisave/datasets"
)

// Forecast is the risk that a gate gave a build, and what became of that build, whether or not it ran.
type Forecast struct {
	// Build is its index in the project.
	Build  int
	Risk   float64
	Failed bool
}

// Forecasts returns those of a watched setting, in order. It leaves out the builds that were not the gate's to decide.
func Forecasts(project *datasets.Project, replayed Result) []Forecast {
	var forecasts []Forecast
	for b, risk := range replayed.Risks {
		if replayed.IsForGate(b) && !math.IsNaN(float64(risk)) {
			forecasts = append(forecasts, Forecast{Build: b, Risk: float64(risk), Failed: project.Builds[b].Failed})
		}
	}
	return forecasts
}
