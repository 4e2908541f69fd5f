package store

import (
	"fmt"
	"io"
	"iter"
	"math"
	"reflect"

	"github.com/parquet-go/parquet-go"

	"github.com/cisave/cisave/internal/atomicfile"
)

// FeatureRow is one row of a feature table.
type FeatureRow struct {
	Project string
	Build   int64
	Failed  bool
	// Values has one value for each feature column. NaN is stored as null.
	Values []float64
}

// WriteFeatures writes a Parquet table with the columns project, build and failed, followed by the named ones.
// The table is for other tools, and is no part of a dataset.
func WriteFeatures(path string, columns []string, rows iter.Seq[FeatureRow]) error {
	options := append(writerOptions(), featureSchema(columns))
	return atomicfile.Write(path, func(out io.Writer) error {
		writer := parquet.NewWriter(out, options...)
		if err := writeFeatureRows(writer, rows); err != nil {
			return err
		}
		return writer.Close()
	})
}

// featureSchema makes a struct type with a field for each column. That keeps the columns in order, where a
// parquet.Group would sort them by name.
func featureSchema(columns []string) *parquet.Schema {
	fields := []reflect.StructField{
		{Name: "Project", Type: reflect.TypeFor[string](), Tag: `parquet:"project,dict"`},
		{Name: "Build", Type: reflect.TypeFor[int64](), Tag: `parquet:"build"`},
		{Name: "Failed", Type: reflect.TypeFor[bool](), Tag: `parquet:"failed"`},
	}
	for i, name := range columns {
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

func writeFeatureRows(writer parquet.RowWriter, rows iter.Seq[FeatureRow]) error {
	var cells parquet.Row
	for row := range rows {
		cells = row.appendCells(cells[:0])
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

// appendCells appends the row's cells to an empty parquet.Row, in the order of featureSchema.
func (row FeatureRow) appendCells(cells parquet.Row) parquet.Row {
	add := func(value parquet.Value, definitionLevel int) {
		const notRepeated = 0
		cells = append(cells, value.Level(notRepeated, definitionLevel, len(cells)))
	}

	add(parquet.ByteArrayValue([]byte(row.Project)), levelRequired)
	add(parquet.Int64Value(row.Build), levelRequired)
	add(parquet.BooleanValue(row.Failed), levelRequired)
	for _, value := range row.Values {
		if math.IsNaN(value) {
			add(parquet.NullValue(), levelNull)
		} else {
			add(parquet.DoubleValue(value), levelPresent)
		}
	}
	return cells
}
