package history

import (
	"fmt"
	"testing"

	"github.com/cisave/cisave/internal/reports"
	"github.com/cisave/cisave/internal/testenv"
)

// BenchmarkFold times what every decision does with a store of 1,000 runs of 1,000 test files.
func BenchmarkFold(b *testing.B) {
	var details Details
	for i := range 1000 {
		details.Tests = append(details.Tests, reports.Test{ID: fmt.Sprint(i), File: fmt.Sprintf("tests/part%d/test_item%d.py", i/20, i), Attempts: []reports.Outcome{reports.Passed}, Seconds: 0.5})
	}
	records := make([]Record, 1000)
	for i := range records {
		records[i] = Record{fullRun(i, "main", Passed).Run, details}
	}
	store := testenv.Must(Create(b.Context(), b.TempDir()))(b)
	defer store.Close()
	testenv.Must(store.AddAll(b.Context(), records))(b)
	for b.Loop() {
		builds, _ := Builds(testenv.Must(store.RunsOf(b.Context(), records[0].Suite))(b))
		Fold(builds, testenv.Must(store.FileLog(b.Context(), records[0].Suite))(b))
	}
}
