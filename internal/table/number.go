package table

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Number returns a cell's value, or NaN if it is missing. True and false read as 1 and 0.
func (r *Reader) Number(column int) float64 {
	value, err := r.TryNumber(column)
	if err != nil {
		r.fail(err)
	}
	return value
}

// TryNumber is like Number, but returns its error and does not fail the reader. It is for a column that may turn out
// to hold text.
func (r *Reader) TryNumber(column int) (float64, error) {
	if r.holdsNumber(column) {
		return r.numbers.Number(column), nil
	}

	// Nearly every cell is a plain number, which needs no cleaning.
	if column != Absent && r.decimal == decimalPoint && r.cell(column) != "" {
		if value, err := strconv.ParseFloat(r.cell(column), 64); err == nil {
			return value, nil
		}
	}

	text := r.Text(column)
	switch strings.ToLower(text) {
	case "", "na", "n/a", "#n/a", "null", "none":
		return math.NaN(), nil
	case "true":
		return 1, nil
	case "false":
		return 0, nil
	}

	value, err := parseNumber(text, r.decimal)
	if err != nil {
		return math.NaN(), r.cellError(column, err.Error())
	}
	return value, nil
}

// maxExactInteger is the magnitude up to which a float64 holds every whole number.
const maxExactInteger = 1 << 53

// Integer returns a cell's whole number, which may be written as 156.0, and false for ok if it is missing.
func (r *Reader) Integer(column int) (value int64, ok bool) {
	text := r.Text(column)
	if value, err := strconv.ParseInt(text, 10, 64); err == nil {
		return value, true
	}

	number := r.Number(column)
	switch {
	case math.IsNaN(number):
		return 0, false
	case number != math.Trunc(number) || math.Abs(number) > maxExactInteger:
		r.Reject(column, "is not a whole number")
		return 0, false
	case isRounded(text, number):
		const remedy = "format the column as a plain number and save it again"
		r.Reject(column, "has lost its last digits to a spreadsheet's rounding; "+remedy)
		return 0, false
	default:
		return int64(number), true
	}
}

// isRounded recognises 1.23457E+08, which is how Excel shortens 123456789 to six digits.
func isRounded(text string, number float64) bool {
	const smallestWithSevenDigits = 1e6

	mantissa, _, hasExponent := strings.Cut(text, "E+")
	return hasExponent && len(mantissa) == len("1.23457") && math.Abs(number) >= smallestWithSevenDigits
}

// IsNumber reports whether text spells a number or a truth value under some convention.
func IsNumber(text string) bool {
	_, err := parseNumber(text, decimalPoint)
	return err == nil || strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
}

// decimalMark is what a file writes before a fraction. It decides only how numbers such as 1,234 and 1.234 are read.
type decimalMark int

const (
	// decimalUnknown refuses both 1,234 and 1.234.
	decimalUnknown decimalMark = iota
	decimalPoint
	decimalComma
	// decimalMixed is a point, in a file that also has values such as 1,5. It refuses only 1,234.
	decimalMixed
)

var (
	// commaThousands matches 1,234,567.8.
	commaThousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)
	// pointThousands matches 1.234.567,8.
	pointThousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$`)
	// spaceThousands matches 1 234 567,8 with any kind of space, and 1'234'567.8.
	spaceThousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([ \x{a0}\x{202f}']\d{3})+([.,]\d*)?$`)
	// commaFraction matches 1234,5 and 1,5e3.
	commaFraction = regexp.MustCompile(`^[-+]?\d*,\d+([eE][-+]?\d+)?$`)
	// ambiguousNumber matches 1,234 and 1.234, which each have two readings.
	ambiguousNumber = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
)

// These replacers rewrite a number as strconv reads it.
var (
	fromDecimalComma   = strings.NewReplacer(".", "", ",", ".")
	fromSpaceThousands = strings.NewReplacer(" ", "", "\u00a0", "", "\u202f", "", "'", "", ",", ".")
)

// These errors continue a sentence that starts with the cell.
var (
	errNotNumber = errors.New("is not a number; correct it, or leave the cell empty if it is unknown")
	errAmbiguous = errors.New("could hold a decimal mark or a thousands separator; " +
		"save the file without thousands separators and with a decimal point")
)

// parseNumber reads a number under any convention. It consults mark only if the text has two readings.
func parseNumber(text string, mark decimalMark) (float64, error) {
	const typographicMinus = "\u2212"
	text = strings.ReplaceAll(text, typographicMinus, "-")

	if mark != decimalPoint && ambiguousNumber.MatchString(text) {
		if mark == decimalComma {
			return strconv.ParseFloat(fromDecimalComma.Replace(text), 64)
		}
		if mark == decimalUnknown || strings.Contains(text, ",") {
			return 0, errAmbiguous
		}
	}
	if value, err := strconv.ParseFloat(text, 64); err == nil {
		return value, nil
	}

	switch {
	case commaThousands.MatchString(text):
		text = strings.ReplaceAll(text, ",", "")
	case pointThousands.MatchString(text), commaFraction.MatchString(text):
		text = fromDecimalComma.Replace(text)
	case spaceThousands.MatchString(text):
		text = fromSpaceThousands.Replace(text)
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, errNotNumber
	}
	return value, nil
}

// findDecimalMark works out a file's mark from the numbers in its first rows that have only one reading.
func findDecimalMark(rows [][]string, separator rune) decimalMark {
	shown := map[decimalMark]bool{}
	for _, row := range rows {
		for _, cell := range row {
			shown[markShownBy(cell)] = true
		}
	}

	// Spreadsheets part cells with semicolons in the locales that have a decimal comma.
	commaIsLikely := separator == ';'
	switch {
	case shown[decimalComma] && !shown[decimalPoint]:
		return decimalComma
	case !shown[decimalComma] && (shown[decimalPoint] || !commaIsLikely):
		return decimalPoint
	case separator == ',':
		return decimalMixed
	default:
		return decimalUnknown
	}
}

// markShownBy returns the mark that a cell proves its file to have, or decimalUnknown.
func markShownBy(cell string) decimalMark {
	const maxNumberBytes = 40

	cell = strings.TrimSpace(cell)
	if len(cell) > maxNumberBytes || !strings.ContainsAny(cell, ".,") || ambiguousNumber.MatchString(cell) {
		return decimalUnknown
	}
	if _, err := parseNumber(cell, decimalUnknown); err != nil {
		return decimalUnknown
	}
	if pointThousands.MatchString(cell) || (strings.Contains(cell, ",") && !commaThousands.MatchString(cell)) {
		return decimalComma
	}
	return decimalPoint
}
