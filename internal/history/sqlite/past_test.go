package sqlite

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/job/pipeline"
	"github.com/cisave/cisave/internal/runner/reports"
	"github.com/cisave/cisave/internal/testenv"
)

// drawRecord returns a run that is recorded today. It may be a shard, an import, late, or a retry of an old commit.
func drawRecord(r *rapid.T, today int) history.Record {
	daysAgo := rapid.SampledFrom([]int{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 3, 30}).Draw(r, "days ago")
	line := rapid.SampledFrom([]string{"main", "topic"}).Draw(r, "line")
	status := rapid.SampledFrom([]history.Status{history.Passed, history.Passed, history.Failed}).Draw(r, "status")

	record := historytest.FullRun(today-daysAgo, line, status)
	record.Tree = fmt.Sprint(today)
	record.Trace = fmt.Append(nil, today)
	if line == "topic" {
		record.PullRequest = 1
	}
	record.Build = "pipeline"
	record.Details.Tests = []reports.Test{historytest.Test(fmt.Sprint(today%3), float64(today), reports.Passed)}
	if daysAgo > 0 && rapid.Bool().Draw(r, "retry") {
		record.StartedAt = historytest.Day(today)
	}
	if today%5 == 0 {
		record.Shard = pipeline.Shard{Index: 1 + today%2, Count: 2}
	}
	if today%17 == 0 {
		record.Suite = history.Suite{}
		record.Imported = true
	}
	return record
}

// diffOfWarmPast compares the past that is read with a cache with the past that is read without one.
func diffOfWarmPast(t *testing.T, db *DB, userCache cache.User) string {
	cold := testenv.Must(db.Past(t.Context(), historytest.Suite, cache.User{}))(t)
	warm := testenv.Must(db.Past(t.Context(), historytest.Suite, userCache))(t)
	privateFields := cmp.Exporter(func(reflect.Type) bool { return true })
	// Package gob does not tell an empty slice or map from nil.
	return cmp.Diff(cold, warm, privateFields, cmpopts.EquateNaNs(), cmpopts.EquateEmpty())
}

func TestCheckpointsNeverChangeThePast(t *testing.T) {
	if testing.Short() {
		t.Skip("fills many stores")
	}
	db := dbOf(t)
	userCache := cache.ForUser(t.TempDir())
	today := 0
	// Each case goes on from the last, so that there is always a checkpoint to upset.
	testenv.Property(t, func(r *rapid.T) {
		var records []history.Record
		for range rapid.IntRange(0, 6).Draw(r, "runs") {
			today++
			records = append(records, drawRecord(r, today))
		}
		testenv.Must(db.AddAll(t.Context(), records))(t)
		if rapid.IntRange(0, 15).Draw(r, "prune") == 9 {
			testenv.Must(db.Prune(t.Context(), Limits{Runs: 60, Bytes: noLimit}))(t)
		}
		if diff := diffOfWarmPast(t, db, userCache); diff != "" {
			t.Fatalf("after %d runs: %s", today, diff)
		}
	})
	if count := userCache.Count(); count != 1 {
		t.Errorf("the cache holds %d values", count)
	}
}

func TestARunThatACheckpointCoversIsNotReadAgain(t *testing.T) {
	var records []history.Record
	for day := range 40 {
		records = append(records, historytest.FullRun(day, "main", history.Passed))
	}
	db := dbOf(t, records...)
	userCache := cache.ForUser(t.TempDir())
	for range 2 {
		if diff := diffOfWarmPast(t, db, userCache); diff != "" {
			t.Fatal(diff)
		}
	}

	const damageOldest = "UPDATE runs SET run = '' WHERE started_at = (SELECT min(started_at) FROM runs)"
	testenv.Must(db.pool.ExecContext(t.Context(), damageOldest))(t)
	testenv.Must(db.Past(t.Context(), historytest.Suite, userCache))(t)
	if _, err := db.Past(t.Context(), historytest.Suite, cache.User{}); err == nil {
		t.Error("the damaged run went unseen without a cache")
	}
}
