package report

import (
	"bytes"
	"fmt"
	"image/color"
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

// These sizes are in points. A chart is about as wide as a phone, so that its text stays legible on one.
const (
	chartWidth = 340
	plotHeight = 240
	margin     = 8
	// rowHeight is that of a bar, and of a row of the legend.
	rowHeight = 15
	// barFrameHeight is what a chart of bars needs for its title and its x axis.
	barFrameHeight = 70
)

// SVG draws the chart.
func (c Chart) SVG() ([]byte, error) {
	c = c.withHeadline()
	hasBars := len(c.Bars) > 0
	p := newPlot(c.Title, hasBars)
	height := vg.Length(plotHeight)
	var entries []legendEntry
	if hasBars {
		height = barFrameHeight + rowHeight*vg.Length(len(c.Bars)+1)
		addBars(p, c.Bars)
	} else {
		entries = c.addSeries(p)
		c.Y.applyTo(&p.Y)
	}
	c.X.applyTo(&p.X)
	if c.Diagonal {
		addDiagonal(p)
	}

	legend := newLegend(p.Legend, entries)
	svg := vgsvg.New(chartWidth, height+legend.height()+3*margin)
	canvas := draw.New(svg)
	canvas.SetColor(color.White)
	canvas.Fill(canvas.Path())
	p.Draw(draw.Crop(canvas, margin, -2*margin, legend.height()+2*margin, -margin))
	legend.drawOn(canvas)

	var out bytes.Buffer
	if _, err := svg.WriteTo(&out); err != nil {
		return nil, fmt.Errorf("drawing %s: %w", c.Name, err)
	}
	// The text was laid out in a font that few people have. Arial and Helvetica have the same widths.
	const fontFamily = "font-family:Liberation Sans"
	return bytes.ReplaceAll(out.Bytes(), []byte(fontFamily), []byte(fontFamily+",Arial,Helvetica,sans-serif")), nil
}

// withHeadline returns the chart with axes that reach its headline, and a series for that.
func (c Chart) withHeadline() Chart {
	if c.Headline != nil {
		c.X = c.X.reaching(c.Headline.X)
		c.Y = c.Y.reaching(c.Headline.Y)
		headline := Series{Name: "the headline", Style: Highlight, Points: []Point{*c.Headline}}
		c.Series = append(slices.Clip(c.Series), headline)
	}
	return c
}

// newPlot returns a plot that has only its title and its grid.
func newPlot(title string, forBars bool) *plot.Plot {
	p := plot.New()
	textStyles := []*text.Style{
		&p.Title.TextStyle, &p.Legend.TextStyle,
		&p.X.Label.TextStyle, &p.X.Tick.Label,
		&p.Y.Label.TextStyle, &p.Y.Tick.Label,
	}
	for _, style := range textStyles {
		style.Font = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 10}
		style.Color = inkColour
	}
	p.Title.Text = title
	p.Title.TextStyle.Font.Size = 12
	p.Title.Padding = margin

	grid := plotter.NewGrid()
	grid.Vertical.Color = gridColour
	grid.Horizontal.Color = gridColour
	if forBars {
		grid.Horizontal.Color = nil
	}
	p.Add(grid)
	return p
}

// addDiagonal must be called after the axes have their ends.
func addDiagonal(p *plot.Plot) {
	from := max(p.X.Min, p.Y.Min)
	to := min(p.X.Max, p.Y.Max)
	p.Add(&plotter.Line{
		XYs:       plotter.XYs{{X: from, Y: from}, {X: to, Y: to}},
		LineStyle: draw.LineStyle{Color: grey, Width: 0.5},
	})
}

// addBars draws each bar as a thick line, and its interval as a thin one. The y axis carries the labels.
func addBars(p *plot.Plot, bars []Bar) {
	barStyle := draw.LineStyle{Color: skyBlue, Width: rowHeight * 0.65}
	intervalStyle := draw.LineStyle{Color: inkColour, Width: 1}
	var labels plot.ConstantTicks
	for i, bar := range bars {
		y := float64(len(bars) - i)
		addHorizontalLine(p, y, 0, bar.Value, barStyle)
		addHorizontalLine(p, y, bar.Interval.Low(), bar.Interval.High(), intervalStyle)
		labels = append(labels, plot.Tick{Value: y, Label: bar.Label})
	}

	p.Y.Tick.Marker = labels
	p.Y.Tick.Length = 0
	p.Y.Width = 0
	p.Y.Min = 0.5
	p.Y.Max = float64(len(bars)) + 0.5
}

// addHorizontalLine adds nothing if an end is undefined.
func addHorizontalLine(p *plot.Plot, y float64, from, to eval.Number, style draw.LineStyle) {
	if from.Defined() && to.Defined() {
		p.Add(&plotter.Line{XYs: plotter.XYs{{X: float64(from), Y: y}, {X: float64(to), Y: y}}, LineStyle: style})
	}
}

// legendEntry is a name, and the sample of its series that is drawn beside it.
type legendEntry struct {
	name       string
	thumbnails []plot.Thumbnailer
}

// legend stands below the plot, in two columns if its names are short enough. The library's own would cover the data.
type legend struct {
	style   plot.Legend
	entries []legendEntry
	rows    int
}

func newLegend(style plot.Legend, entries []legendEntry) legend {
	const widestNameInTwoColumns = chartWidth/2 - 40
	style.Left = true
	style.ThumbnailWidth = 18
	rows := (len(entries) + 1) / 2
	for _, entry := range entries {
		if style.TextStyle.Width(entry.name) > widestNameInTwoColumns {
			rows = len(entries)
		}
	}
	return legend{style: style, entries: entries, rows: rows}
}

func (l legend) height() vg.Length { return rowHeight * vg.Length(l.rows) }

// drawOn fills the first column before the second. Each entry is drawn as one of the library's legends.
func (l legend) drawOn(canvas draw.Canvas) {
	for i, entry := range l.entries {
		column := i / l.rows
		rowsBelow := l.rows - 1 - i%l.rows
		left := margin + vg.Length(column*chartWidth/2)
		bottom := margin + rowHeight*vg.Length(rowsBelow)

		single := l.style
		single.Add(entry.name, entry.thumbnails...)
		single.Draw(draw.Crop(canvas, left, 0, bottom, 0))
	}
}
