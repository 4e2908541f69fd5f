package report

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/cisave/cisave/infer"
)

// rgb takes a colour as CSS writes it.
func rgb(hex uint32) color.NRGBA {
	return color.NRGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 0xff}
}

var (
	inkColour  = rgb(0x1f2933)
	gridColour = rgb(0xe4e7eb)
	grey       = rgb(0x7b8794)

	// These three, and the first of otherColours, are Okabe and Ito's. Most colour-blind readers can tell them apart.
	cisaveColour       = rgb(0x0072b2)
	hybridCISaveColour = rgb(0xd55e00)
	skyBlue            = rgb(0x56b4e9)

	otherColours = []color.NRGBA{
		rgb(0x009e73), rgb(0xcc79a7), rgb(0xe69f00), skyBlue, grey, rgb(0x6b4c9a), rgb(0x8c564b),
	}
	markShapes = []draw.GlyphDrawer{
		draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.CrossGlyph{},
		draw.PlusGlyph{}, draw.SquareGlyph{}, draw.TriangleGlyph{},
	}
)

// addSeries adds each series that has a point to draw, and returns the entries for the legend.
func (c Chart) addSeries(p *plot.Plot) []legendEntry {
	var layers []plot.Plotter
	var entries []legendEntry
	var palette palette
	for i, series := range c.Series {
		points := c.drawable(series.Points)
		if len(points) == 0 {
			continue
		}
		colour := palette.colourOf(series, i == 0)
		drawn := palette.draw(series.Style, points, colour)
		layers = append(layers, drawn.layers...)
		if series.Name != "" {
			entries = append(entries, legendEntry{name: series.Name, thumbnails: drawn.thumbnails})
		}
	}
	slices.Reverse(layers) // What is added last ends up on top.
	p.Add(layers...)
	return entries
}

// drawable returns the points that have a place on the chart's axes.
func (c Chart) drawable(points []Point) plotter.XYs {
	var drawable plotter.XYs
	for _, point := range points {
		if c.X.canShow(point.X) && c.Y.canShow(point.Y) {
			drawable = append(drawable, plotter.XY{X: float64(point.X), Y: float64(point.Y)})
		}
	}
	return drawable
}

// palette hands out a chart's colours and shapes. It starts again when it runs out.
type palette struct{ coloursUsed, shapesUsed int }

// colourOf gives HybridCISave and its paper the same colour in every chart.
func (p *palette) colourOf(series Series, isFirst bool) color.NRGBA {
	switch {
	case series.Name == string(infer.GateHybridCISave) || series.Style == Rings:
		return hybridCISaveColour
	case series.Style == Marks || series.Style == Highlight:
		return inkColour
	case isFirst:
		return cisaveColour
	}
	colour := otherColours[p.coloursUsed%len(otherColours)]
	p.coloursUsed++
	return colour
}

func (p *palette) nextShape() draw.GlyphDrawer {
	shape := markShapes[p.shapesUsed%len(markShapes)]
	p.shapesUsed++
	return shape
}

// drawnSeries is a series in the library's terms.
type drawnSeries struct {
	// layers has the topmost first.
	layers     []plot.Plotter
	thumbnails []plot.Thumbnailer
}

func (p *palette) draw(style Style, points plotter.XYs, colour color.NRGBA) drawnSeries {
	line := &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: colour, Width: 1.4}}
	dots := &plotter.Scatter{
		XYs:        points,
		GlyphStyle: draw.GlyphStyle{Color: colour, Radius: 1.5, Shape: draw.CircleGlyph{}},
	}
	onlyLine := drawnSeries{layers: []plot.Plotter{line}, thumbnails: []plot.Thumbnailer{line}}
	onlyDots := drawnSeries{layers: []plot.Plotter{dots}, thumbnails: []plot.Thumbnailer{dots}}

	switch style {
	case DashedLine:
		line.Dashes = []vg.Length{4, 3}
		return onlyLine
	case LineWithDots:
		return drawnSeries{layers: []plot.Plotter{dots, line}, thumbnails: []plot.Thumbnailer{line, dots}}
	case Dots:
		colour.A = 0x99 // Dots that overlap show through each other.
		dots.Color = colour
		dots.Radius = 2.6
		return onlyDots
	case Marks:
		dots.Radius = 3
		dots.Shape = p.nextShape()
		return onlyDots
	case Rings:
		dots.Radius = 4.5
		dots.Shape = thickRing{}
		return onlyDots
	case Highlight:
		dots.Radius = 7
		dots.Shape = draw.RingGlyph{}
		return onlyDots
	default:
		return onlyLine
	}
}

// thickRing is like [draw.RingGlyph], whose line is too thin to stand out.
type thickRing struct{}

// DrawGlyph implements [draw.GlyphDrawer].
func (thickRing) DrawGlyph(canvas *draw.Canvas, style draw.GlyphStyle, centre vg.Point) {
	canvas.SetLineStyle(draw.LineStyle{Color: style.Color, Width: 1.6})
	var path vg.Path
	path.Move(vg.Point{X: centre.X + style.Radius, Y: centre.Y})
	path.Arc(centre, style.Radius, 0, 2*math.Pi)
	canvas.Stroke(path)
}
