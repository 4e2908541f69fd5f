package report

import (
	"fmt"
	"math"
	"strconv"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/cisave/cisave/eval"
)

// Format writes a number for people. It need not cope with NaN, which [Display] deals with.
type Format func(float64) string

// Display returns a number in the given format, or a dash if it is undefined.
func Display(format Format, number eval.Number) string {
	if !number.Defined() {
		return "-"
	}
	return format(float64(number))
}

// Count formats a whole number as 12,345.
func Count(x float64) string { return message.NewPrinter(language.English).Sprintf("%d", int64(x)) }

// countOf is [Count] for an int.
func countOf(n int) string { return Count(float64(n)) }

// Share formats a share as 12.3%.
func Share(x float64) string { return eval.Number(x).Percent() }

// Decimal formats a number as 0.123.
func Decimal(x float64) string { return eval.Number(x).Decimal() }

// Small formats a number as 0.0012.
func Small(x float64) string { return fmt.Sprintf("%.4f", x) }

// Signed formats a number as +0.12.
func Signed(x float64) string { return fmt.Sprintf("%+.2f", x) }

// Points formats a difference of shares in percentage points, as +1.2. Only no difference at all reads as 0.
func Points(x float64) string {
	switch {
	case x == 0:
		return "0"
	case math.Abs(x) < 0.001:
		return fmt.Sprintf("%+.1g", 100*x)
	default:
		return fmt.Sprintf("%+.1f", 100*x)
	}
}

// Significant formats a number with at most three significant digits, and without an exponent.
func Significant(x float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64) // What was just formatted always parses.
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// PValue formats the result of a statistical test as 0.012, or as <0.001.
func PValue(x float64) string {
	if x < 0.001 {
		return "<0.001"
	}
	return Decimal(x)
}
