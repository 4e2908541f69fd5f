package eval

import (
	"encoding/json"
	"fmt"
	"math"
)

// Number is a measurement that may be undefined, such as the share of failures seen in a project that has none.
// An undefined number is NaN in Go, null in JSON, and a dash in text.
type Number float64

// Undefined returns the number that has no value.
func Undefined() Number { return Number(math.NaN()) }

// Defined reports whether the number has a value.
func (n Number) Defined() bool { return !math.IsNaN(float64(n)) }

// MarshalJSON implements [json.Marshaler].
func (n Number) MarshalJSON() ([]byte, error) {
	if !n.Defined() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(n))
}

// Percent formats a share as 12.3%. Only exactly 1 reads 100.0%, and of the shares from 0 to 1 only 0 reads 0.0%,
// so that rounding never hides a missed failure.
func (n Number) Percent() string {
	if !n.Defined() {
		return "-"
	}
	if n > 0 && n < 1 {
		n = max(0.001, min(n, 0.999))
	}
	return fmt.Sprintf("%.1f%%", 100*n)
}

// Decimal formats the number as 0.123.
func (n Number) Decimal() string {
	if !n.Defined() {
		return "-"
	}
	return fmt.Sprintf("%.3f", n)
}

// shortest formats the number with as few digits as give it exactly.
func (n Number) shortest() string {
	if !n.Defined() {
		return "-"
	}
	return fmt.Sprint(n)
}

// Ratio adds up a part and its whole.
type Ratio struct{ Part, Whole float64 }

// Add adds an amount to the whole and, if it belongs there, to the part.
func (r *Ratio) Add(amount float64, inPart bool) {
	r.Whole += amount
	if inPart {
		r.Part += amount
	}
}

// Share returns the part as a share of the whole. It is undefined if nothing has been added.
func (r Ratio) Share() Number { return Number(r.Part / r.Whole) }
