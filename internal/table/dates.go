package table

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cisave/cisave/datasets"
)

// Date is a cell's time under both orders of day and month, since the order of a column may not be known until its
// last row. A reading is zero if the cell is missing, or cannot be read in that order.
type Date struct {
	dayFirst, monthFirst time.Time
}

// In returns the time, in UTC, under the order that [DateColumn.Order] gave.
func (d Date) In(order datasets.DateOrder) time.Time {
	if order == datasets.MonthFirst {
		return d.monthFirst
	}
	return d.dayFirst
}

// IsZero reports whether the date has no reading in either order.
func (d Date) IsZero() bool {
	return d.dayFirst.IsZero() && d.monthFirst.IsZero()
}

// DependsOnOrder reports whether the two orders read the date differently.
func (d Date) DependsOnOrder() bool {
	return !d.dayFirst.Equal(d.monthFirst)
}

// DateColumn reads one column of dates, and learns the order of their days and months on the way.
type DateColumn struct {
	reader *Reader
	column int
	order  datasets.DateOrder
	// ambiguity describes the first cell that has two readings. It is nil until there is one.
	ambiguity error

	// The last cell is remembered, because tables of tests repeat a date on thousands of rows.
	lastText string
	lastDate Date
}

// Dates starts reading a column of dates. Those without a zone are in UTC.
func (r *Reader) Dates(column int, order datasets.DateOrder) *DateColumn {
	return &DateColumn{reader: r, column: column, order: order}
}

// Read returns the date in the reader's current row, or a zero Date if it is missing.
func (c *DateColumn) Read() Date {
	const missingInPandas = "NaT"

	text := c.reader.Text(c.column)
	if text == "" || text == missingInPandas {
		return Date{}
	}
	if text != c.lastText {
		c.lastText = text
		c.lastDate = parseDate(text, c.reader.decimal)
		c.learnOrder(c.lastDate)
	}
	return c.lastDate
}

// learnOrder notes what the date in the current row shows about the column's order.
func (c *DateColumn) learnOrder(date Date) {
	switch {
	case date.IsZero():
		c.reader.Reject(c.column, "is not a date; write it as 2024-01-31 15:04:05")
	case date.monthFirst.IsZero():
		c.requireOrder(datasets.DayFirst)
	case date.dayFirst.IsZero():
		c.requireOrder(datasets.MonthFirst)
	case date.DependsOnOrder() && c.ambiguity == nil:
		const problem = "could have the day or the month first; pass --date-order dmy or mdy"
		c.ambiguity = c.reader.cellError(c.column, problem)
	}
}

// requireOrder settles the column's order, or rejects the current cell if the column has the other order.
func (c *DateColumn) requireOrder(order datasets.DateOrder) {
	if c.order == datasets.DetectDateOrder {
		c.order = order
	}
	if c.order != order {
		problem := fmt.Sprintf("is not in the order %s, like the other dates; write them all as 2024-01-31", c.order)
		c.reader.Reject(c.column, problem)
	}
}

// Order returns the column's order, once every row has been read. It is an error if some date has two readings, and
// nothing has settled which is meant.
func (c *DateColumn) Order() (datasets.DateOrder, error) {
	if c.order == datasets.DetectDateOrder && c.ambiguity != nil {
		return datasets.DetectDateOrder, c.ambiguity
	}
	return c.order, nil
}

// yearLast matches a date such as 01/02/2024 15:04. Its groups are the first number, the separator, the second number,
// the year, and whatever follows.
var yearLast = regexp.MustCompile(`^(\d{1,2})([-/.])(\d{1,2})[-/.](\d{4}|\d{2})\b(.*)$`)

// parseDate reads a cell that is not empty.
func parseDate(text string, mark decimalMark) Date {
	if groups := yearLast.FindStringSubmatch(text); groups != nil {
		return parseYearLast(groups)
	}
	when := parseTimeNumber(text, mark)
	if when.IsZero() {
		when = parseTimeText(text)
	}
	return Date{dayFirst: when, monthFirst: when}
}

// parseYearLast reads the groups of a match of yearLast in both orders.
func parseYearLast(groups []string) Date {
	first := groups[1]
	separator := groups[2]
	second := groups[3]
	year := groups[4]
	clock := groups[5]
	if len(year) == 2 {
		year = "20" + year
	}
	read := func(month, day string) time.Time { return parseTimeText(year + "-" + month + "-" + day + clock) }

	dayFirst := read(second, first)
	if separator == "." {
		// No locale writes month.day.year.
		return Date{dayFirst: dayFirst, monthFirst: dayFirst}
	}
	return Date{dayFirst: dayFirst, monthFirst: read(first, second)}
}

// A time may be written as any date, followed by any clock, followed by any zone.
var (
	dateLayouts = []string{
		"2006-1-2", "2006/1/2", "2006.1.2",
		"2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06",
		"Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "Mon, 2 Jan 2006",
	}
	clockLayouts = []string{
		" 15:04:05", "T15:04:05", "", " 15:04", "T15:04",
		" 3:04:05 PM", " 3:04 PM", ", 15:04:05", ", 3:04:05 PM",
	}
	// Named zones other than UTC are left out, because time.Parse would take them for UTC.
	zoneLayouts = []string{"", "Z07:00", " UTC", " GMT", " Z07:00", "Z0700", " Z0700", "Z07"}
)

// parseTimeText returns the zero time if text has none of the layouts.
func parseTimeText(text string) time.Time {
	text = strings.ToUpper(text)
	for _, date := range dateLayouts {
		for _, clock := range clockLayouts {
			for _, zone := range zoneLayouts {
				if when, err := time.Parse(date+clock+zone, text); err == nil {
					return when.UTC()
				}
			}
		}
	}
	return time.Time{}
}

// numberRange holds the numbers strictly between its bounds.
type numberRange struct {
	low, high float64
}

func (r numberRange) contains(number float64) bool {
	return number > r.low && number < r.high
}

// These are the ways to write a time as a number. For the years in which CI has existed, their ranges lie far apart.
var (
	spreadsheetDays  = numberRange{low: 30e3, high: 80e3}
	yearMonthDay     = numberRange{low: 19e6, high: 22e6}
	unixSeconds      = numberRange{low: 6e8, high: 5e9}
	unixMilliseconds = numberRange{low: 6e11, high: 5e12}
)

// parseTimeNumber returns the zero time unless text is a number in one of those ranges.
func parseTimeNumber(text string, mark decimalMark) time.Time {
	startsWithDigit := text[0] >= '0' && text[0] <= '9'
	if !startsWithDigit || strings.ContainsAny(text, "-/:") {
		return time.Time{}
	}
	number, err := parseNumber(text, mark)
	if err != nil {
		return time.Time{}
	}

	switch {
	case spreadsheetDays.contains(number):
		const spreadsheetDayOf1970 = 25569
		const secondsPerDay = 86400
		roundedSeconds := int64((number-spreadsheetDayOf1970)*secondsPerDay + 0.5)
		return time.Unix(roundedSeconds, 0).UTC()
	case yearMonthDay.contains(number):
		// Parse returns the zero time for a day that does not exist.
		when, _ := time.Parse("20060102", strconv.Itoa(int(number)))
		return when
	case unixSeconds.contains(number):
		return time.Unix(int64(number), 0).UTC()
	case unixMilliseconds.contains(number):
		return time.UnixMilli(int64(number)).UTC()
	default:
		return time.Time{}
	}
}
