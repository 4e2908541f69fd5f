package graph

import (
	"bytes"
	"encoding/gob"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cisave/cisave/internal/testenv"
)

// sampleFiles returns files that together set every field of a File.
func sampleFiles() []*File {
	return []*File{
		newFile("go.mod", "module example.org/shop\n"),
		newFile("src/cart.js", "import tax from 'tax'\nrequire(name)\n"),
		newFile("tests/test_cart.py", "import cart\ndef test_total(): pass\n"),
		NewFile("tests/test_unscanned.py", nil),
		NewFile("README.md", nil),
	}
}

func TestARestoredFileEqualsTheScannedOne(t *testing.T) {
	for _, scanned := range sampleFiles() {
		var stored bytes.Buffer
		testenv.Check(t, gob.NewEncoder(&stored).Encode(scanned.Snapshot()))
		var snapshot FileSnapshot
		testenv.Check(t, gob.NewDecoder(&stored).Decode(&snapshot))

		diff := cmp.Diff(scanned, snapshot.Restore(), cmp.AllowUnexported(File{}), cmpopts.EquateEmpty())
		if diff != "" {
			t.Errorf("%s: %s", scanned.Path, diff)
		}
	}
}

// A field that no sample sets could be missing from the snapshot without failing the test above.
func TestTheSamplesSetEveryField(t *testing.T) {
	var samples []reflect.Value
	for _, file := range sampleFiles() {
		samples = append(samples, reflect.ValueOf(file))
	}
	checkSomeValueIsSet(t, "File", samples)
}

// checkSomeValueIsSet takes values of one type, and looks inside pointers and structs.
func checkSomeValueIsSet(t *testing.T, name string, values []reflect.Value) {
	t.Helper()
	values = slices.DeleteFunc(values, func(value reflect.Value) bool {
		return value.IsZero() || (value.Kind() == reflect.Slice && value.Len() == 0)
	})
	if len(values) == 0 {
		t.Errorf("no sample sets %s; add one that does, and store the field in FileSnapshot", name)
		return
	}
	first := reflect.Indirect(values[0])
	if first.Kind() != reflect.Struct {
		return
	}
	for i := range first.NumField() {
		var fields []reflect.Value
		for _, value := range values {
			fields = append(fields, reflect.Indirect(value).Field(i))
		}
		checkSomeValueIsSet(t, name+"."+first.Type().Field(i).Name, fields)
	}
}
