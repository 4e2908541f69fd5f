package history

import (
	"fmt"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/memo"
	"github.com/cisave/cisave/internal/runner/reports"
	"github.com/cisave/cisave/internal/testenv"
)

func TestCheckpointsNeverChangeThePast(t *testing.T) {
	if testing.Short() {
		t.Skip("fills many stores")
	}
	store := storeOf(t)
	cache := memo.Cache(t.TempDir())
	everything := cmp.Options{cmp.Exporter(func(reflect.Type) bool { return true }), cmpopts.EquateNaNs()}
	now := 0
	// Each case goes on from the last, so that there is always a checkpoint to upset.
	testenv.Property(t, func(r *rapid.T) {
		var records []Record
		for range rapid.IntRange(0, 6).Draw(r, "runs") {
			now++
			ago := rapid.SampledFrom([]int{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 3, 30}).Draw(r, "ago")
			record := fullRun(now-ago, rapid.SampledFrom([]string{"main", "topic"}).Draw(r, "line"), rapid.SampledFrom([]Status{Passed, Passed, Failed}).Draw(r, "status"))
			record.Tree = fmt.Sprint(now)
			record.Details.Tests = []reports.Test{{ID: "a", File: fmt.Sprint(now % 3), Attempts: []reports.Outcome{reports.Passed}, Seconds: float64(now)}}
			if ago > 0 && rapid.Bool().Draw(r, "retry") {
				record.StartedAt = start.AddDate(0, 0, now)
			}
			record.Build = "pipeline"
			if now%5 == 0 {
				record.Shard = pipeline.Shard{Index: 1 + now%2, Count: 2}
			}
			if now%17 == 0 {
				record.Suite = Suite{}
				record.Imported = true
			}
			records = append(records, record)
		}
		testenv.Must(store.AddAll(t.Context(), records))(t)
		if rapid.IntRange(0, 15).Draw(r, "prune") == 9 {
			_, _, err := store.Prune(t.Context(), Limits{Since: time.Time{}, Runs: 60, Bytes: 1e9})
			testenv.Check(t, err)
		}
		cold := testenv.Must(store.Past(t.Context(), Suite{ID: "s"}, ""))(t)
		warm := testenv.Must(store.Past(t.Context(), Suite{ID: "s"}, cache))(t)
		if !cmp.Equal(cold, warm, everything) {
			t.Fatalf("after %d runs: %s", now, cmp.Diff(cold, warm, everything))
		}
	})

	// A run that a checkpoint covers is not read again.
	if entries := testenv.Must(os.ReadDir(string(cache)))(t); len(entries) != 1 {
		t.Fatalf("the cache holds %v", entries)
	}
	testenv.Must(store.db.ExecContext(t.Context(), "UPDATE runs SET run = '' WHERE started_at = (SELECT min(started_at) FROM runs)"))(t)
	testenv.Must(store.Past(t.Context(), Suite{ID: "s"}, cache))(t)
	if _, err := store.Past(t.Context(), Suite{ID: "s"}, ""); err == nil {
		t.Error("the damaged run went unseen without a cache")
	}
}
