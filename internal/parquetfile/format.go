package parquetfile

import (
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

const day = 24 * time.Hour

// formatter returns the text of a value that is not null, in a form that package table reads.
type formatter func(parquet.Value) string

// formatterFor returns the formatter for the values of a column.
func formatterFor(valueType parquet.Type) formatter {
	if logical := valueType.LogicalType(); logical != nil {
		switch logical := logical.Value.(type) {
		case *format.TimestampType:
			return timestampFormatter(logical.Unit.Value.Duration())
		case *format.DateType:
			return formatDate
		case *format.DecimalType:
			return decimalFormatter(int(logical.Scale))
		}
	}

	switch valueType.Kind() {
	case parquet.Int96:
		return formatInt96
	case parquet.Float, parquet.Double:
		return formatFloat
	default:
		return parquet.Value.String
	}
}

func formatTime(when time.Time) string {
	return when.UTC().Format(time.RFC3339)
}

// timestampFormatter is for times that count the given unit since 1970. It drops fractions of a second.
func timestampFormatter(unit time.Duration) formatter {
	unitsPerSecond := int64(time.Second / unit)
	return func(value parquet.Value) string {
		return formatTime(time.Unix(value.Int64()/unitsPerSecond, 0))
	}
}

// formatDate is for dates, which count days since 1970.
func formatDate(value parquet.Value) string {
	sinceEpoch := time.Duration(value.Int32()) * day
	return formatTime(time.Unix(0, 0).Add(sinceEpoch))
}

// formatInt96 is for Spark's times. Their low 64 bits count the nanoseconds of a day, and the rest is a Julian day.
func formatInt96(value parquet.Value) string {
	const julianDayOf1970 = 2440588

	words := value.Int96()
	nanoseconds := int64(words[1])<<32 | int64(words[0])
	days := int64(words[2]) - julianDayOf1970
	return formatTime(time.Unix(days*int64(day/time.Second), nanoseconds))
}

func formatFloat(value parquet.Value) string {
	return strconv.FormatFloat(floatOf(value), 'g', -1, 64)
}

// floatOf returns a value of either floating-point kind.
func floatOf(value parquet.Value) float64 {
	if value.Kind() == parquet.Float {
		return float64(value.Float())
	}
	return value.Double()
}

// decimalFormatter is for decimals with scale digits after the point. It writes 12.34 as 1234e-2.
func decimalFormatter(scale int) formatter {
	exponent := "e-" + strconv.Itoa(scale)
	return func(value parquet.Value) string {
		return decimalDigits(value) + exponent
	}
}

// decimalDigits returns a decimal's sign and digits. A wide decimal stores them in big-endian two's complement.
func decimalDigits(value parquet.Value) string {
	const signBit = 0x80

	if value.Kind() == parquet.Int32 || value.Kind() == parquet.Int64 {
		return value.String()
	}
	raw := value.ByteArray()
	number := new(big.Int).SetBytes(raw)
	if len(raw) > 0 && raw[0]&signBit != 0 {
		modulus := new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw)))
		number.Sub(number, modulus)
	}
	return number.String()
}
