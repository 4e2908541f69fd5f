package report

import "github.com/cisave/cisave/eval"

// Chart is shown in a page, and saved as figures/NAME.svg. It has either series or bars.
type Chart struct {
	Name    string
	Title   string
	Caption string
	X, Y    Axis
	// Series has the most important first. That one is drawn on top, and in cisave's own colour.
	Series []Series
	// Headline, unless nil, is the result that the page opens with. It is marked, and the axes always reach it.
	Headline *Point
	// Diagonal draws the line on which x equals y.
	Diagonal bool
	// Bars are drawn from top to bottom, along the x axis.
	Bars []Bar
}

// Axis says how one dimension of a chart is scaled and labelled.
type Axis struct {
	Label string
	// Min and Max are the ends of the axis if Max is the larger. Otherwise the axis fits the data.
	Min, Max float64
	// Tight lets an axis that fits the data leave out zero.
	Tight bool
	// Plain means that the values are not shares, and so are not labelled as percentages.
	Plain bool
	// Log makes the scale logarithmic. Points that are not above zero are then left out.
	Log bool
}

// Series is a list of points that are drawn alike. It is in the legend if it has a name.
type Series struct {
	Name   string
	Style  Style
	Points []Point
}

// Style is how a series is drawn.
type Style uint8

// The styles.
const (
	Line Style = iota
	DashedLine
	// LineWithDots shows that only the points were measured, and nothing between them.
	LineWithDots
	// Dots is for a cloud of many points.
	Dots
	// Marks is for single results. Each such series gets a shape of its own.
	Marks
	// Rings is for results that are quoted from a paper.
	Rings
	// Highlight is a large ring around a point of another series.
	Highlight
)

// Point is left out of a chart if either of its values is undefined.
type Point struct{ X, Y eval.Number }

// Bar is a value with its interval.
type Bar struct {
	Label string
	eval.Estimate
}
