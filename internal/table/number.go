package table

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
)

type decimalMark int

const (
	decimalUnknown decimalMark = iota
	decimalPoint
	decimalComma
	// decimalMixed is a point, in a file that also has values such as 1,5.
	decimalMixed
)

var (
	commaGroups   = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)
	pointGroups   = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$`)
	spaceGroups   = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([ \x{a0}\x{202f}']\d{3})+([.,]\d*)?$`)
	commaFraction = regexp.MustCompile(`^[-+]?\d*,\d+([eE][-+]?\d+)?$`)
	// 1,234 and 1.234 each have two readings.
	eitherMark = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)

	errNotNumber = errors.New("is not a number; correct it, or leave the cell empty if it is unknown")
	errAmbiguous = errors.New("could hold a decimal mark or a thousands separator; save the file without thousands separators and with a decimal point")
)

// findDecimalMark looks for numbers that can only be read one way.
func findDecimalMark(rows [][]string, separator rune) decimalMark {
	var points, commas int
	for _, row := range rows {
		for _, cell := range row {
			cell = strings.TrimSpace(cell)
			if len(cell) > 40 || !strings.ContainsAny(cell, ".,") || eitherMark.MatchString(cell) {
				continue
			}
			if _, err := parseNumber(cell, decimalUnknown); err != nil {
				continue
			}
			if pointGroups.MatchString(cell) || (strings.Contains(cell, ",") && !commaGroups.MatchString(cell)) {
				commas++
			} else {
				points++
			}
		}
	}
	switch {
	case commas > 0 && points == 0:
		return decimalComma
	case commas == 0 && (points > 0 || separator != ';'):
		return decimalPoint
	case separator == ',':
		return decimalMixed
	}
	return decimalUnknown
}

func parseNumber(text string, mark decimalMark) (float64, error) {
	text = strings.ReplaceAll(text, "\u2212", "-") // the typographic minus
	if mark != decimalPoint && eitherMark.MatchString(text) {
		if mark == decimalComma {
			return strconv.ParseFloat(withDecimalComma(text), 64)
		}
		if mark == decimalUnknown || strings.Contains(text, ",") {
			return 0, errAmbiguous
		}
	}
	if value, err := strconv.ParseFloat(text, 64); err == nil {
		return value, nil
	}
	switch {
	case commaGroups.MatchString(text):
		text = strings.ReplaceAll(text, ",", "")
	case pointGroups.MatchString(text), commaFraction.MatchString(text):
		text = withDecimalComma(text)
	case spaceGroups.MatchString(text):
		text = strings.NewReplacer(" ", "", "\u00a0", "", "\u202f", "", "'", "", ",", ".").Replace(text)
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, errNotNumber
	}
	return value, nil
}

func withDecimalComma(text string) string {
	return strings.NewReplacer(".", "", ",", ".").Replace(text)
}

// Number returns a cell's value, or NaN if it is missing. True and false read as 1 and 0.
func (r *Reader) Number(column int) float64 {
	value, err := r.TryNumber(column)
	if r.err == nil {
		r.err = err
	}
	return value
}

// TryNumber is Number for a column that may turn out to hold text. It does not fail the reader.
func (r *Reader) TryNumber(column int) (float64, error) {
	if r.isUnspelled(column) {
		return r.numbers.Number(column), nil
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

// Integer returns a cell's whole number, which may be written as 156.0, and
// false for ok if it is missing.
func (r *Reader) Integer(column int) (value int64, ok bool) {
	text := r.Text(column)
	if value, err := strconv.ParseInt(text, 10, 64); err == nil {
		return value, true
	}
	number := r.Number(column)
	switch {
	case math.IsNaN(number):
		return 0, false
	case number != math.Trunc(number) || math.Abs(number) > 1<<53:
		r.Reject(column, "is not a whole number")
		return 0, false
	case isRounded(text, number):
		r.Reject(column, "has lost its last digits to a spreadsheet's rounding; format the column as a plain number and save it again")
		return 0, false
	}
	return int64(number), true
}

// isRounded recognises 1.23457E+08, which is how Excel shortens 123456789.
func isRounded(text string, number float64) bool {
	mantissa, _, hasExponent := strings.Cut(text, "E+")
	return hasExponent && len(mantissa) == len("1.23457") && math.Abs(number) >= 1e6
}

// IsNumber reports whether text spells a number or a truth value under some convention.
func IsNumber(text string) bool {
	_, err := parseNumber(text, decimalPoint)
	return err == nil || strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
}
