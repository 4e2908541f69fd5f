package store

import (
	"errors"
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
	Values  []float64 // NaN is stored as null
}

// WriteFeatures writes a Parquet table of project, build, failed and the named columns.
func WriteFeatures(path string, columns []string, rows iter.Seq[FeatureRow]) error {
	// A struct keeps the columns in order, where parquet.Group would sort them.
	fields := []reflect.StructField{
		{Name: "Project", Type: reflect.TypeFor[string](), Tag: `parquet:"project,dict"`},
		{Name: "Build", Type: reflect.TypeFor[int64](), Tag: `parquet:"build"`},
		{Name: "Failed", Type: reflect.TypeFor[bool](), Tag: `parquet:"failed"`},
	}
	for i, name := range columns {
		fields = append(fields, reflect.StructField{
			Name: fmt.Sprint("Feature", i), Type: reflect.TypeFor[*float64](), Tag: reflect.StructTag(fmt.Sprintf("parquet:%q", name+",optional")),
		})
	}
	schema := parquet.NewSchema("features", parquet.SchemaOf(reflect.New(reflect.StructOf(fields)).Interface()))
	return atomicfile.Write(path, func(out io.Writer) error {
		writer := parquet.NewWriter(out, append(writerOptions(), schema)...)
		var err error
		var cells parquet.Row
		for row := range rows {
			cells = append(cells[:0], parquet.ByteArrayValue([]byte(row.Project)).Level(0, 0, 0),
				parquet.Int64Value(row.Build).Level(0, 0, 1), parquet.BooleanValue(row.Failed).Level(0, 0, 2))
			for _, value := range row.Values {
				cell := parquet.DoubleValue(value).Level(0, 1, len(cells))
				if math.IsNaN(value) {
					cell = parquet.NullValue().Level(0, 0, len(cells))
				}
				cells = append(cells, cell)
			}
			_, err = writer.WriteRows([]parquet.Row{cells})
			if err != nil {
				break
			}
		}
		return errors.Join(err, writer.Close())
	})
}
