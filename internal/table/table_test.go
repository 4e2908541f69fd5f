package table

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/internal/testenv"
)

// read returns the values in a table with the columns job_id, seconds, ok and started, in the form of cleanRows.
func read(path string, order datasets.DateOrder, expected ...string) (string, error) {
	rows, err := OpenCSV(path, expected...)
	if err != nil {
		return "", err
	}
	defer rows.Close()

	id := rows.Require("job_id")
	seconds := rows.Require("seconds")
	ok := rows.Require("ok")
	dates := rows.Dates(rows.Require("started"), order)
	var lines []string
	var starts []Date
	for rows.Scan() {
		number, _ := rows.Integer(id)
		passed, _ := rows.Bool(ok)
		lines = append(lines, fmt.Sprint(number, rows.Number(seconds), passed))
		starts = append(starts, dates.Read())
	}
	if rows.Err() != nil {
		return "", rows.Err()
	}

	order, err = dates.Order()
	for i, start := range starts {
		lines[i] += start.In(order).Format(" " + time.DateTime)
	}
	return strings.Join(lines, "|"), err
}

const (
	cleanTable = "job_id,seconds,ok,started\n1200,1234.5,true,2016-02-01 15:04:00\n7,,false,2016-01-31 00:00:00\n"
	cleanRows  = "1200 1234.5 true 2016-02-01 15:04:00|7 NaN false 2016-01-31 00:00:00"
)

// replace returns cleanTable with each old text replaced by the new one that follows it.
func replace(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanTable) }

// dated returns cleanTable with other dates in its two rows.
func dated(first, second string) string {
	return replace("2016-02-01 15:04:00", first, "2016-01-31 00:00:00", second)
}

func TestTablesAsPeopleSaveThem(t *testing.T) {
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for name, content := range map[string]string{
		"clean":             cleanTable,
		"BOM":               "\ufeff" + cleanTable,
		"UTF-16":            testenv.Must(utf16.String(replace(",", "\t")))(t),
		"CRLF":              replace("\n", "\r\n"),
		"CR":                replace("\n", "\r"),
		"semicolons":        replace(",", ";"),
		"decimal comma":     replace(",", ";", "1234.5", "1234,5"),
		"thousands points":  replace(",", ";", "1234.5", "1.234,5", "1200", "1.200"),
		"thousands commas":  replace("1234.5", `"1,234.5"`, "1200", `"1,200"`),
		"thousands spaces":  replace(",", ";", "1234.5", "1\u00a0234,5"),
		"separator line":    "sep=;\n" + replace(",", ";"),
		"letter case":       strings.ToUpper(cleanTable),
		"names as words":    replace("job_id", " Job ID "),
		"spaces":            replace(",", ", "),
		"title":             "Builds, 2016\n\n" + cleanTable,
		"padded title":      "Builds;;;\n;;;\n" + replace(",", ";"),
		"blank rows":        replace("\n", "\n\n  \n,,,\n"),
		"index column":      "," + replace("\n1", "\n0,1", "\n7", "\n1,7"),
		"trailing column":   replace("\n", ",\n"),
		"R":                 replace(",,", ",NA,", "true", "TRUE", "false", "FALSE", "1200", "1.2e+03"),
		"pandas":            replace("1200", "1200.0", "true", "1.0", "false", "0"),
		"ISO with zone":     dated("2016-02-01T16:04:00+01:00", "2016-01-31T00:00:00.000Z"),
		"day first":         dated("01/02/2016 15:04", "31/01/2016"),
		"month first":       dated("2/1/16 3:04 pm", "1/31/16 0:00"),
		"dotted dates":      dated("01.02.2016 15:04:00", "31.01.2016 00:00:00"),
		"month names":       dated("1 Feb 2016 15:04", `"January 31, 2016"`),
		"spreadsheet dates": dated("42401.62777778", "42400"),
		"Unix times":        dated("1454339040", "1454198400000"),
	} {
		path := testenv.WriteFile(t, "t.csv", content)
		for _, expected := range [][]string{nil, {"job_id"}} {
			got, err := read(path, datasets.DetectDateOrder, expected...)
			if got != cleanRows || err != nil {
				t.Errorf("%s, expecting %v: got %q, %v", name, expected, got, err)
			}
		}
	}
}

func TestProblemsAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		"":                         "empty",
		"PK\x03\x04\x00":           "not a text table",
		replace("seconds", "time"): "no column is called seconds",
		replace("ok", "Seconds,ok", "seconds", "SECONDS"): "both called seconds",
		replace("1234.5", "#DIV/0!"):                      `row 2, column seconds: "#DIV/0!" is not a number`,
		replace("1200", "12.5"):                           "not a whole number",
		replace("1200", "1.23457E+08"):                    "lost its last digits",
		replace("true", "perhaps"):                        "not true, false",
		replace(",", ";", "1234.5", "1,234"):              "decimal mark or a thousands separator",
		replace(",", ";", "1234.5", "1.234"):              "decimal mark or a thousands separator",
		dated("01/02/2016", "03/02/2016"):                 "pass --date-order",
		dated("13/02/2016", "02/13/2016"):                 "row 3, column started",
		dated("2016-02-01 15:04:00 EST", ""):              "not a date",
		cleanTable + "8,1":                                "row 4: 2 fields under a header of 4",
		cleanTable + "8,1,5,true,2016-01-01\n":            "row 4: 5 fields",
		cleanTable + "8,\"1,true,2016-01-01\n":            "row 4",
	} {
		got, err := read(testenv.WriteFile(t, "t.csv", content), datasets.DetectDateOrder, "job_id")
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "t.csv") {
			t.Errorf("%q gives %q and %v, want an error with %q", content, got, err, want)
		}
	}
}

func TestListInATextColumnIsNoDecimalComma(t *testing.T) {
	const content = `job_id,seconds,ok,started,jobs,load
1200,1.234,true,2016-02-01 15:04:00,"3,4",0.5
7,,false,2016-01-31 00:00:00,"3,4",0.5
`
	got := testenv.Must(read(testenv.WriteFile(t, "t.csv", content), datasets.DetectDateOrder))(t)
	if !strings.HasPrefix(got, "1200 1.234 true") {
		t.Errorf("got %q", got)
	}
}

func TestDateOrderSettlesAmbiguity(t *testing.T) {
	path := testenv.WriteFile(t, "t.csv", dated("01/02/2016", "03/02/2016"))
	for order, want := range map[datasets.DateOrder]string{
		datasets.DayFirst:   "2016-02-01",
		datasets.MonthFirst: "2016-01-02",
	} {
		if got := testenv.Must(read(path, order))(t); !strings.Contains(got, want) {
			t.Errorf("%s gives %q", order, got)
		}
	}
}

func TestGzipAndLongFields(t *testing.T) {
	longerThanSample := strings.Repeat("x", 3*sampleBytes/2)
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	fmt.Fprint(writer, replace("started\n", "started,log\n", ":00\n", ":00,"+longerThanSample+"\n"))
	testenv.Check(t, writer.Close())

	got, err := read(testenv.WriteFile(t, "t.CSV.GZ", zipped.String()), datasets.DetectDateOrder)
	if got != cleanRows || err != nil {
		t.Errorf("got %q, %v", got, err)
	}

	// The last eight bytes are gzip's checksum and size, so this also cuts one byte of the data.
	zipped.Truncate(zipped.Len() - 9)
	_, err = read(testenv.WriteFile(t, "t.csv.gz", zipped.String()), datasets.DetectDateOrder)
	if err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("a truncated file gives %v", err)
	}
}

func TestAsText(t *testing.T) {
	for text, want := range map[string]string{"=1+1": "'=1+1", "@a": "'@a", "-a/b": "'-a/b", "a/b": "a/b", "": ""} {
		if got := EscapeFormula(text); got != want {
			t.Errorf("%q becomes %q", text, got)
		}
	}
}
