package store

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"reflect"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/parquetfile"
)

// FeatureTable is a table for other tools, and is no part of a dataset.
type FeatureTable struct {
	// Columns names the values of each row.
	Columns []string
	Rows    []FeatureRow
	// Monotone is nil unless the rows are ones to train on. It then holds, for each column, 1 if a higher value may
	// only raise the risk, -1 if it may only lower it, and otherwise 0.
	Monotone []int
	// Voters, unless empty, identifies the models from which some columns have come.
	Voters string
}

// FeatureRow is one row of a feature table.
type FeatureRow struct {
	Project string
	Build   int64
	Failed  bool
	// Values has one value for each feature column. NaN is stored as null.
	Values []float64

	// The remaining fields are written only for rows to train on. None of them is a feature.
	Weight float64
	Fold   int
	// StartedAt is zero, Seconds is NaN and Test is empty where they are unknown.
	StartedAt  time.Time
	Line, Test string
	Seconds    float64
}

// These are keys of a feature table's metadata.
const (
	// featuresKey and monotoneKey hold lists in JSON.
	featuresKey = "cisave.features"
	monotoneKey = "cisave.monotone"
	votersKey   = "cisave.voters"
)

// NotFeatures lists the columns of a table of rows to train on that no model may read, apart from the label.
var NotFeatures = []string{"project", "build", "weight", "fold", "started_at", "line", "seconds", "test"}

// VotersOfTable returns the Voters of a feature table, or "" if the file does not tell.
func VotersOfTable(path string) string {
	file, err := parquetfile.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	voters, _ := file.Lookup(votersKey)
	return voters
}

// Write writes the table as Parquet. It starts with the columns project, build and failed.
func (t FeatureTable) Write(path string) error {
	// Lists of texts and of whole numbers can always be encoded.
	names, _ := json.Marshal(t.Columns)
	options := append(writerOptions(), t.schema(), parquet.KeyValueMetadata(featuresKey, string(names)))
	if t.Monotone != nil {
		monotone, _ := json.Marshal(t.Monotone)
		options = append(options, parquet.KeyValueMetadata(monotoneKey, string(monotone)))
	}
	if t.Voters != "" {
		options = append(options, parquet.KeyValueMetadata(votersKey, t.Voters))
	}
	return atomicfile.Write(path, func(out io.Writer) error {
		writer := parquet.NewWriter(out, options...)
		if err := t.writeRows(writer); err != nil {
			return err
		}
		return writer.Close()
	})
}

// schema makes a struct type with a field for each column. That keeps the columns in order, where a
// parquet.Group would sort them by name.
func (t FeatureTable) schema() *parquet.Schema {
	fields := []reflect.StructField{
		{Name: "Project", Type: reflect.TypeFor[string](), Tag: `parquet:"project,dict"`},
		{Name: "Build", Type: reflect.TypeFor[int64](), Tag: `parquet:"build"`},
		{Name: "Failed", Type: reflect.TypeFor[bool](), Tag: `parquet:"failed"`},
	}
	if t.Monotone != nil {
		fields = append(fields, reflect.VisibleFields(reflect.TypeFor[trainingColumns]())...)
	}
	for i, name := range t.Columns {
		tag := fmt.Sprintf("parquet:%q", name+",optional")
		fields = append(fields, reflect.StructField{
			Name: fmt.Sprint("Feature", i),
			Type: reflect.TypeFor[*float64](),
			Tag:  reflect.StructTag(tag),
		})
	}
	sampleRow := reflect.New(reflect.StructOf(fields)).Interface()
	return parquet.NewSchema("features", parquet.SchemaOf(sampleRow))
}

// trainingColumns holds the further columns of rows to train on.
type trainingColumns struct {
	Weight    float64   `parquet:"weight"`
	Fold      int64     `parquet:"fold"`
	StartedAt time.Time `parquet:"started_at,optional,timestamp(millisecond)"`
	Line      string    `parquet:"line,dict"`
	Seconds   *float64  `parquet:"seconds,optional"`
	Test      string    `parquet:"test,optional,dict"`
}

func (t FeatureTable) writeRows(writer parquet.RowWriter) error {
	var cells parquet.Row
	for _, row := range t.Rows {
		cells = row.appendCells(cells[:0], t.Monotone != nil)
		if _, err := writer.WriteRows([]parquet.Row{cells}); err != nil {
			return err
		}
	}
	return nil
}

// These are Parquet's definition levels in a table without nested columns.
const (
	levelRequired = 0 // a value of a required column
	levelNull     = 0 // a null in an optional column
	levelPresent  = 1 // a value of an optional column
)

// appendCells appends the row's cells to an empty parquet.Row, in the order of the schema.
func (row FeatureRow) appendCells(cells parquet.Row, isForTraining bool) parquet.Row {
	add := func(value parquet.Value, definitionLevel int) {
		const notRepeated = 0
		cells = append(cells, value.Level(notRepeated, definitionLevel, len(cells)))
	}
	addOptional := func(value parquet.Value, isPresent bool) {
		if isPresent {
			add(value, levelPresent)
		} else {
			add(parquet.NullValue(), levelNull)
		}
	}

	add(parquet.ByteArrayValue([]byte(row.Project)), levelRequired)
	add(parquet.Int64Value(row.Build), levelRequired)
	add(parquet.BooleanValue(row.Failed), levelRequired)
	if isForTraining {
		add(parquet.DoubleValue(row.Weight), levelRequired)
		add(parquet.Int64Value(int64(row.Fold)), levelRequired)
		addOptional(parquet.Int64Value(row.StartedAt.UnixMilli()), !row.StartedAt.IsZero())
		add(parquet.ByteArrayValue([]byte(row.Line)), levelRequired)
		addOptional(parquet.DoubleValue(row.Seconds), !math.IsNaN(row.Seconds))
		addOptional(parquet.ByteArrayValue([]byte(row.Test)), row.Test != "")
	}
	for _, value := range row.Values {
		addOptional(parquet.DoubleValue(value), !math.IsNaN(value))
	}
	return cells
}
