package report

import (
	"bytes"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/cisave/cisave/eval"
)

// Chart is written to figures/NAME.svg, and shown in the report. It has either series or bars.
type Chart struct {
	Name, Title, Caption string
	X, Y                 Axis
	Series               []Series
	// Diagonal draws the line on which x equals y.
	Diagonal bool
	Bars     []Bar
}

// Axis fits the data, and zero unless it is tight. If Max is above Min, it has those ends instead.
type Axis struct {
	Label    string
	Min, Max float64
	// Plain means that the values are not shares.
	Plain, Log, Tight bool
}

// Style is how a series is drawn.
type Style uint8

// Steps is a line with a dot at each point, since nothing between them was measured.
const (
	Line Style = iota
	Dashes
	Steps
	Dots
	Marks
	Rings
)

// Series is in the legend if it has a name.
type Series struct {
	Name   string
	Style  Style
	Points []Point
}

// Point is left out if either value is undefined.
type Point struct{ X, Y eval.Figure }

// Bar is a value along x, with its interval.
type Bar struct {
	Label string
	eval.Estimate
}

func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 0xff}
}

var (
	ink, faint = rgb(0x1f2933), rgb(0xe4e7eb)
	// These are Okabe and Ito's, which most colour-blind readers can tell apart.
	ours, papers = rgb(0x0072b2), rgb(0xd55e00)
	others       = []color.NRGBA{rgb(0x009e73), rgb(0xcc79a7), rgb(0xe69f00), rgb(0x56b4e9), rgb(0x7b8794), rgb(0x6b4c9a), rgb(0x8c564b)}
	marks        = []draw.GlyphDrawer{draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.CrossGlyph{}, draw.PlusGlyph{}, draw.SquareGlyph{}, draw.TriangleGlyph{}}
)

// A chart is about as wide as a phone, so that its text stays legible on one.
const chartWidth, plotHeight, rowHeight, margin = 340, 240, 15, 8

// SVG draws the chart.
func (c Chart) SVG() ([]byte, error) {
	p := plot.New()
	for _, style := range []*text.Style{&p.Title.TextStyle, &p.X.Label.TextStyle, &p.Y.Label.TextStyle, &p.X.Tick.Label, &p.Y.Tick.Label, &p.Legend.TextStyle} {
		style.Font = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 10}
		style.Color = ink
	}
	p.Title.Text, p.Title.TextStyle.Font.Size, p.Title.Padding = c.Title, 12, margin
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = faint, faint
	p.Add(grid)

	var entries []legendEntry
	height := vg.Length(plotHeight)
	if len(c.Bars) > 0 {
		grid.Horizontal.Color = nil
		height = 70 + rowHeight*vg.Length(len(c.Bars)+1)
		c.addBars(p)
	} else {
		entries = c.addSeries(p)
		c.Y.apply(&p.Y)
	}
	c.X.apply(&p.X)
	if c.Diagonal {
		from := max(p.X.Min, p.Y.Min)
		to := min(p.X.Max, p.Y.Max)
		p.Add(&plotter.Line{XYs: plotter.XYs{{X: from, Y: from}, {X: to, Y: to}}, LineStyle: draw.LineStyle{Color: others[4], Width: 0.5}})
	}

	columns := 2
	if slices.ContainsFunc(entries, func(e legendEntry) bool { return p.Legend.TextStyle.Width(e.name) > chartWidth/2-40 }) {
		columns = 1
	}
	rows := (len(entries) + columns - 1) / columns
	legendHeight := rowHeight * vg.Length(rows)
	svg := vgsvg.New(chartWidth, height+legendHeight+3*margin)
	canvas := draw.New(svg)
	canvas.SetColor(color.White)
	canvas.Fill(canvas.Path())
	p.Draw(draw.Crop(canvas, margin, -2*margin, legendHeight+2*margin, -margin))
	for i, entry := range entries {
		legend := p.Legend
		legend.Left = true
		legend.ThumbnailWidth = 18
		legend.Add(entry.name, entry.thumbnails...)
		legend.Draw(draw.Crop(canvas, margin+vg.Length(i/rows*chartWidth/2), 0, margin+rowHeight*vg.Length(rows-1-i%rows), 0))
	}
	var out bytes.Buffer
	if _, err := svg.WriteTo(&out); err != nil {
		return nil, fmt.Errorf("drawing %s: %w", c.Name, err)
	}
	// The text was measured in a font that few have, and that Arial and Helvetica match.
	return bytes.ReplaceAll(out.Bytes(), []byte("font-family:Liberation Sans"), []byte("font-family:Liberation Sans,Arial,Helvetica,sans-serif")), nil
}

type legendEntry struct {
	name       string
	thumbnails []plot.Thumbnailer
}

func (c Chart) addSeries(p *plot.Plot) (entries []legendEntry) {
	var layers []plot.Plotter
	coloured, marked := 0, 0
	for s, series := range c.Series {
		var points plotter.XYs
		for _, point := range series.Points {
			if x, y := float64(point.X), float64(point.Y); !math.IsNaN(x+y) && (!c.X.Log || x > 0) && (!c.Y.Log || y > 0) {
				points = append(points, plotter.XY{X: x, Y: y})
			}
		}
		if len(points) == 0 {
			continue
		}
		colour := others[coloured%len(others)]
		switch {
		case series.Name == "hybridcisave" || series.Style == Rings:
			colour = papers
		case series.Style == Marks:
			colour = ink
		case s == 0:
			colour = ours
		default:
			coloured++
		}
		line := &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: colour, Width: 1.4}}
		dots := &plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: colour, Radius: 1.5, Shape: draw.CircleGlyph{}}}
		entry := legendEntry{series.Name, []plot.Thumbnailer{dots}}
		switch series.Style {
		case Dashes:
			line.Dashes = []vg.Length{4, 3}
			fallthrough
		case Line:
			layers = append(layers, line)
			entry.thumbnails = []plot.Thumbnailer{line}
		case Steps:
			layers = append(layers, dots, line)
			entry.thumbnails = []plot.Thumbnailer{line, dots}
		case Dots:
			colour.A = 0x99
			layers = append(layers, dots)
			dots.Color = colour
			dots.Radius = 2.6
		case Marks:
			layers = append(layers, dots)
			dots.Radius = 3
			dots.Shape = marks[marked%len(marks)]
			marked++
		case Rings:
			layers = append(layers, dots)
			dots.Radius = 4.5
			dots.Shape = thickRing{}
		}
		if series.Name != "" {
			entries = append(entries, entry)
		}
	}
	slices.Reverse(layers) // The first matters most, and goes on top.
	p.Add(layers...)
	return entries
}

type thickRing struct{}

func (thickRing) DrawGlyph(c *draw.Canvas, style draw.GlyphStyle, at vg.Point) {
	c.SetLineStyle(draw.LineStyle{Color: style.Color, Width: 1.6})
	var path vg.Path
	path.Move(vg.Point{X: at.X + style.Radius, Y: at.Y})
	path.Arc(at, style.Radius, 0, 2*math.Pi)
	c.Stroke(path)
}

func (c Chart) addBars(p *plot.Plot) {
	var labels plot.ConstantTicks
	for i, bar := range c.Bars {
		y := float64(len(c.Bars) - i)
		span := func(from, to eval.Figure, style draw.LineStyle) {
			if !math.IsNaN(float64(from + to)) {
				p.Add(&plotter.Line{XYs: plotter.XYs{{X: float64(from), Y: y}, {X: float64(to), Y: y}}, LineStyle: style})
			}
		}
		span(0, bar.Value, draw.LineStyle{Color: others[3], Width: rowHeight * 0.65})
		span(bar.Interval[0], bar.Interval[1], draw.LineStyle{Color: ink, Width: 1})
		labels = append(labels, plot.Tick{Value: y, Label: bar.Label})
	}
	p.Y.Tick.Marker, p.Y.Tick.Length, p.Y.Width, p.Y.Min, p.Y.Max = labels, 0, 0, 0.5, float64(len(c.Bars))+0.5
}

func (a Axis) apply(axis *plot.Axis) {
	axis.Label.Text = a.Label
	switch {
	case a.Max > a.Min:
		axis.Min = a.Min
		axis.Max = a.Max
	case a.Log && axis.Max >= axis.Min:
		axis.Min = math.Pow(10, math.Ceil(math.Log10(axis.Min))-1)
		axis.Max = math.Pow(10, math.Ceil(math.Log10(axis.Max)))
	case a.Log:
		axis.Min = 0.001
		axis.Max = 1
	case axis.Max > 0 && (!a.Tight || axis.Min == axis.Max):
		axis.Min = min(0, axis.Min)
		axis.Max = axis.Max * 1.03
	case !(axis.Max > axis.Min): // There is one value, or none.
		axis.Min = min(0, axis.Min)
		axis.Max = 0.01
	}
	var ticks plot.Ticker = plot.TickerFunc(roundTicks)
	if a.Log {
		axis.Scale = plot.LogScale{}
		ticks = plot.LogTicks{}
	}
	axis.Tick.Marker = plot.TickerFunc(func(from, to float64) []plot.Tick {
		major := slices.DeleteFunc(ticks.Ticks(from, to), plot.Tick.IsMinor)
		for i, tick := range major {
			major[i].Label = Significant(tick.Value)
			if !a.Plain {
				major[i].Label = Significant(100*tick.Value) + "%"
			}
		}
		return major
	})
}

// roundTicks gives up to seven, where the library's own give three.
func roundTicks(from, to float64) (ticks []plot.Tick) {
	const most, rounding = 7, 1e-9
	step := math.Pow(10, math.Floor(math.Log10((to-from)/most)))
	for _, factor := range []float64{2, 2.5, 2} {
		if (to-from)/step > most {
			step *= factor
		}
	}
	for n := math.Ceil(from/step - rounding); n*step <= to+rounding*step; n++ {
		ticks = append(ticks, plot.Tick{Value: max(from, min(n*step+0, to)), Label: "major"})
	}
	return ticks
}
