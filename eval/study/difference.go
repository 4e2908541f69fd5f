package study

import (
	"cmp"
	"math"
	"slices"

	"github.com/cisave/cisave/eval"
	"github.com/cisave/cisave/eval/compare"
	"github.com/cisave/cisave/eval/report"
)

// originalDraw is the index in a [compare.Resampled] of the statistic of the projects as they are.
const originalDraw = 0

// inEveryDraw returns a statistic that does not vary.
func inEveryDraw(value float64) compare.Resampled {
	return slices.Repeat([]float64{value}, compare.Draws+1)
}

func estimateOf(statistic compare.Resampled) eval.Estimate {
	return eval.Estimate{Value: eval.Number(statistic[originalDraw]), Interval: eval.NewInterval(statistic.Interval())}
}

// median takes a value for each project.
func (a *analysis) median(values []float64) eval.Estimate {
	return estimateOf(a.bootstrap.Median(values))
}

// difference is the amount by which one statistic over projects exceeds another, with a test of whether that is chance.
type difference struct {
	eval.Estimate
	test compare.Test
}

// noDifference stands where a row has nothing to be compared with.
var noDifference = difference{
	Estimate: eval.Estimate{Value: eval.Undefined(), Interval: eval.NoInterval()},
	test:     compare.Test{P: math.NaN(), Effect: math.NaN()},
}

// summary is a statistic over projects, together with each project's own value.
type summary struct {
	statistic compare.Resampled
	byProject []float64
}

// minus compares two summaries of the same projects.
func (s summary) minus(other summary) difference {
	return difference{
		Estimate: estimateOf(s.statistic.Minus(other.statistic)),
		test:     compare.Paired(s.byProject, other.byProject),
	}
}

// differenceOfMedians takes two values for each project.
func (a *analysis) differenceOfMedians(first, second []float64) difference {
	ofFirst := summary{statistic: a.bootstrap.Median(first), byProject: first}
	ofSecond := summary{statistic: a.bootstrap.Median(second), byProject: second}
	return ofFirst.minus(ofSecond)
}

// sign is zero if the interval includes zero. Without an interval, it is the sign of the value.
func (d difference) sign() int {
	mayBeZero := d.Interval.Low() <= 0 && d.Interval.High() >= 0
	if mayBeZero || !d.Value.Defined() {
		return 0
	}
	return cmp.Compare(d.Value, 0)
}

// cells returns the difference under the given heading, and then its test.
func (d difference) cells(heading string, format report.Format) []report.Cell {
	return []report.Cell{
		report.Interval(heading, format, d.Estimate),
		report.Number("Effect", report.Signed, d.test.Effect),
		report.Number("P", report.PValue, d.test.P),
	}
}

// applyHolm corrects, in place, the P of each row's difference for the number of tests in the table.
func applyHolm[Row any](rows []Row, differenceOf func(*Row) *difference) {
	tests := make([]*compare.Test, len(rows))
	for i := range rows {
		tests[i] = &differenceOf(&rows[i]).test
	}
	compare.Holm(tests)
}
