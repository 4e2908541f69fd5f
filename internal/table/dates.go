package table

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// DateOrder says how to read a date such as 01/02/2024.
type DateOrder string

// The orders. With DetectOrder, other dates in the column must settle it.
const (
	DetectOrder DateOrder = ""
	DayFirst    DateOrder = "dmy"
	MonthFirst  DateOrder = "mdy"
)

// Date is a cell's time under both orders, which mostly agree. A reading is
// zero if the cell is missing or cannot be read that way.
type Date struct{ dayFirst, monthFirst time.Time }

// In returns the time, in UTC, under an order that DateColumn.Order gave.
func (d Date) In(order DateOrder) time.Time {
	if order == MonthFirst {
		return d.monthFirst
	}
	return d.dayFirst
}

// DateColumn reads one column of dates and learns their order on the way.
type DateColumn struct {
	reader    *Reader
	column    int
	order     DateOrder
	ambiguous error // describes the first cell with two readings
	// Tables of tests repeat a date on thousands of rows.
	lastText string
	last     Date
}

// Dates starts reading a column of dates. Those without a zone are UTC.
func (r *Reader) Dates(column int, order DateOrder) *DateColumn {
	return &DateColumn{reader: r, column: column, order: order}
}

// Read returns the date in the reader's current row.
func (c *DateColumn) Read() Date {
	text := c.reader.Text(c.column)
	if text == "" || text == "NaT" {
		return Date{}
	}
	if text == c.lastText {
		return c.last
	}
	date := parseDate(text, c.reader.decimal)
	c.lastText = text
	c.last = date
	only := DetectOrder
	switch {
	case date.dayFirst.IsZero() && date.monthFirst.IsZero():
		c.reader.Reject(c.column, "is not a date; write it as 2024-01-31 15:04:05")
	case date.monthFirst.IsZero():
		only = DayFirst
	case date.dayFirst.IsZero():
		only = MonthFirst
	case !date.dayFirst.Equal(date.monthFirst) && c.ambiguous == nil:
		c.ambiguous = c.reader.cellError(c.column, "could have the day or the month first; pass --date-order dmy or mdy")
	}
	if c.order == DetectOrder {
		c.order = only
	} else if only != DetectOrder && only != c.order {
		c.reader.Reject(c.column, fmt.Sprintf("is not in the order %s, like the other dates; write them all as 2024-01-31", c.order))
	}
	return date
}

// Order returns the column's order once every row has been read.
func (c *DateColumn) Order() (DateOrder, error) {
	if c.order == DetectOrder && c.ambiguous != nil {
		return DetectOrder, c.ambiguous
	}
	return c.order, nil
}

var (
	dayOrMonthFirst = regexp.MustCompile(`^(\d{1,2})([-/.])(\d{1,2})[-/.](\d{4}|\d{2})\b(.*)$`)

	dateLayouts  = []string{"2006-1-2", "2006/1/2", "2006.1.2", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "Mon, 2 Jan 2006"}
	clockLayouts = []string{" 15:04:05", "T15:04:05", "", " 15:04", "T15:04", " 3:04:05 PM", " 3:04 PM", ", 15:04:05", ", 3:04:05 PM"}
	// A named zone other than UTC is left out: time.Parse would take it for UTC.
	zoneLayouts = []string{"", "Z07:00", " UTC", " GMT", " Z07:00", "Z0700", " Z0700", "Z07"}
)

func parseDate(text string, mark decimalMark) Date {
	parts := dayOrMonthFirst.FindStringSubmatch(text)
	if parts == nil {
		when := parseTimeNumber(text, mark)
		if when.IsZero() {
			when = parseTimeText(text)
		}
		return Date{when, when}
	}
	first := parts[1]
	separator := parts[2]
	second := parts[3]
	year := parts[4]
	clock := parts[5]
	if len(year) == 2 {
		year = "20" + year
	}
	dayFirst := parseTimeText(year + "-" + second + "-" + first + clock)
	if separator == "." { // No locale writes month.day.year.
		return Date{dayFirst, dayFirst}
	}
	return Date{dayFirst, parseTimeText(year + "-" + first + "-" + second + clock)}
}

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

// parseTimeNumber reads spreadsheet serial days, YYYYMMDD and Unix times. For
// the years in which CI has existed, their ranges lie far apart.
func parseTimeNumber(text string, mark decimalMark) time.Time {
	if text[0] < '0' || text[0] > '9' || strings.ContainsAny(text, "-/:") {
		return time.Time{}
	}
	number, err := parseNumber(text, mark)
	switch {
	case err != nil:
	case number > 30e3 && number < 80e3:
		const unixEpochSerial = 25569
		return time.Unix(int64((number-unixEpochSerial)*86400+0.5), 0).UTC()
	case number > 19e6 && number < 22e6:
		when, _ := time.Parse("20060102", strconv.Itoa(int(number)))
		return when
	case number > 6e8 && number < 5e9:
		return time.Unix(int64(number), 0).UTC()
	case number > 6e11 && number < 5e12:
		return time.UnixMilli(int64(number)).UTC()
	}
	return time.Time{}
}
