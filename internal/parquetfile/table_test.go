package parquetfile

import (
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"

	"github.com/cisave/cisave/internal/table"
	"github.com/cisave/cisave/internal/testenv"
)

// openRows writes rows to a Parquet file, and opens that as a table.
func openRows[Row any](t *testing.T, rows []Row, options ...parquet.WriterOption) *table.Reader {
	t.Helper()
	path := filepath.Join(t.TempDir(), "table.PQ")
	testenv.Check(t, parquet.WriteFile(path, rows, options...))
	reader := testenv.Must(OpenTable(path))(t)
	t.Cleanup(reader.Close)
	return reader
}

func TestEachTypeReadsAsItWouldInCSV(t *testing.T) {
	type size struct {
		Lines int32 `parquet:"lines"`
	}
	type row struct {
		Text        string           `parquet:"text"`
		Null        *string          `parquet:"null,optional"`
		Bool        bool             `parquet:"bool"`
		Double      float64          `parquet:"double"`
		Float       float32          `parquet:"float"`
		Nested      size             `parquet:"size"`
		Words       []string         `parquet:"words,list"`
		Floats      []float64        `parquet:"floats,list"`
		Timestamp   time.Time        `parquet:"timestamp,timestamp(microsecond)"`
		Date        int32            `parquet:"date,date"`
		Spark       deprecated.Int96 `parquet:"spark"`
		Decimal     int64            `parquet:"decimal,decimal(2:10)"`
		WideDecimal [2]byte          `parquet:"wide_decimal,decimal(1:4)"`
	}
	rows := openRows(t, []row{{
		Text:      "shop",
		Bool:      true,
		Double:    1.234,
		Float:     0.5,
		Nested:    size{Lines: 7},
		Words:     []string{"a", "b"},
		Floats:    []float64{1.5, 2},
		Timestamp: time.Date(2024, 1, 31, 10, 0, 5, 999e6, time.UTC),
		Date:      31,
		// This is 5e9 nanoseconds, which is 2^32 + 705032704, into the second day of 1970.
		Spark:       deprecated.Int96{705032704, 1, 2440589},
		Decimal:     1234,
		WideDecimal: [2]byte{0xff, 0x85},
	}})
	want := map[string]string{
		"text":         "shop",
		"null":         "",
		"bool":         "true",
		"double":       "1.234",
		"float":        "0.5",
		"size.lines":   "7",
		"words":        "a#b",
		"floats":       "1.5#2",
		"timestamp":    "2024-01-31T10:00:05Z",
		"date":         "1970-02-01T00:00:00Z",
		"spark":        "1970-01-02T00:00:05Z",
		"decimal":      "1234e-2",
		"wide_decimal": "-123e-1",
	}

	if !rows.Scan() {
		t.Fatalf("there is no row: %v", rows.Err())
	}
	got := map[string]string{}
	for column, name := range rows.Header() {
		got[name] = rows.Text(column)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for name, want := range map[string]float64{"double": 1.234, "float": 0.5, "wide_decimal": -12.3} {
		if got := rows.Number(rows.Require(name)); got != want {
			t.Errorf("%s is the number %v, want %v", name, got, want)
		}
	}
}

func TestRowsAreReadAcrossGroupsAndNullsAreNotZero(t *testing.T) {
	type row struct {
		ID      int64    `parquet:"id"`
		Seconds *float64 `parquet:"seconds,optional"`
	}
	written := make([]row, 2*rowsPerRead+1)
	for i := range written {
		written[i].ID = int64(i)
		if i%2 == 0 {
			written[i].Seconds = new(float64(i))
		}
	}
	rows := openRows(t, written, parquet.MaxRowsPerRowGroup(100))
	if got := rows.ExpectedRows(); got != len(written) {
		t.Errorf("%d rows are expected, want %d", got, len(written))
	}

	var read []row
	for rows.Scan() {
		id, _ := rows.Integer(0)
		current := row{ID: id}
		if seconds := rows.Number(1); !math.IsNaN(seconds) {
			current.Seconds = &seconds
		}
		read = append(read, current)
	}
	testenv.Check(t, rows.Err())
	if diff := cmp.Diff(written, read); diff != "" {
		t.Error(diff)
	}
}

func TestTheNameDecidesTheFormat(t *testing.T) {
	const content = "id,name\n1,shop\n"
	rows := testenv.Must(OpenTable(testenv.WriteFile(t, "table.txt", content)))(t)
	defer rows.Close()
	if diff := cmp.Diff([]string{"id", "name"}, rows.Header()); diff != "" {
		t.Error(diff)
	}

	_, err := OpenTable(testenv.WriteFile(t, "table.parquet", content))
	if err == nil || !strings.Contains(err.Error(), "table.parquet is damaged or is not a Parquet file") {
		t.Errorf("got %v", err)
	}
}

func TestGuardReturnsAPanicAsAnError(t *testing.T) {
	err := Guard(func() error { panic("bad page") })
	if err == nil || err.Error() != "unreadable Parquet data: bad page" {
		t.Errorf("got %v", err)
	}
}
