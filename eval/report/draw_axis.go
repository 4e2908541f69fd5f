package report

import (
	"math"
	"slices"

	"gonum.org/v1/plot"

	"github.com/cisave/cisave/eval"
)

func (a Axis) canShow(value eval.Number) bool { return value.Defined() && (!a.Log || value > 0) }

// reaching returns an axis on which a value has a place, with some room around it.
func (a Axis) reaching(value eval.Number) Axis {
	if a.Max <= a.Min || !value.Defined() {
		return a // It fits the data.
	}
	const room = 0.03
	if float64(value) < a.Min {
		a.Min = float64(value) - room*(a.Max-float64(value))
	}
	if float64(value) > a.Max {
		a.Max = float64(value) + room*(float64(value)-a.Min)
	}
	return a
}

// applyTo must be called after the data has been added, which sets the library's axis to the data's range.
func (a Axis) applyTo(axis *plot.Axis) {
	axis.Label.Text = a.Label
	axis.Min, axis.Max = a.ends(axis.Min, axis.Max)
	if a.Log {
		axis.Scale = plot.LogScale{}
	}
	axis.Tick.Marker = plot.TickerFunc(a.ticks)
}

// ends returns the ends of the axis for data in a range. Without any data, highest is below lowest.
func (a Axis) ends(lowest, highest float64) (from, to float64) {
	const headroom = 1.03
	switch {
	case a.Max > a.Min:
		return a.Min, a.Max
	case a.Log && highest >= lowest:
		return math.Pow(10, math.Ceil(math.Log10(lowest))-1), math.Pow(10, math.Ceil(math.Log10(highest)))
	case a.Log:
		return 0.001, 1
	case highest > 0 && (!a.Tight || lowest == highest):
		return min(0, lowest), highest * headroom
	case highest > lowest:
		return lowest, highest
	default: // There is no data, or one value that is not above zero.
		return min(0, lowest), 0.01
	}
}

// ticks returns only major ticks, each with its label.
func (a Axis) ticks(from, to float64) []plot.Tick {
	var ticks []plot.Tick
	if a.Log {
		ticks = slices.DeleteFunc(plot.LogTicks{}.Ticks(from, to), plot.Tick.IsMinor)
	} else {
		ticks = roundTicks(from, to)
	}
	for i, tick := range ticks {
		ticks[i].Label = a.tickLabel(tick.Value)
	}
	return ticks
}

func (a Axis) tickLabel(value float64) string {
	if a.Plain {
		return Significant(value)
	}
	return Significant(100*value) + "%"
}

// roundTicks divides a range into at most seven steps, each 1, 2 or 5 times a power of ten.
// The library's own ticks are only about three, which are too few to read values from.
func roundTicks(from, to float64) []plot.Tick {
	const maxSteps = 7
	step := math.Pow(10, math.Floor(math.Log10((to-from)/maxSteps)))
	for _, factor := range []float64{2, 2.5, 2} { // These take the step from 1 to 2, to 5 and to 10.
		if (to-from)/step > maxSteps {
			step *= factor
		}
	}

	// The tolerance keeps a tick that falls exactly on an end from being lost to rounding.
	const tolerance = 1e-9
	var ticks []plot.Tick
	for n := math.Ceil(from/step - tolerance); n*step <= to+tolerance*step; n++ {
		value := n*step + 0 // Adding zero turns -0 into 0, which would otherwise be labelled with its sign.
		ticks = append(ticks, plot.Tick{Value: max(from, min(value, to))})
	}
	return ticks
}
