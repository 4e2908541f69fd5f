package history

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"
)

// Merge adds another store's runs, all or none, and returns how many were new.
// Runs are named by their content, so the order of merges does not matter.
func (s *SQLite) Merge(ctx context.Context, from *SQLite) (added int, err error) {
	return s.copyFrom(ctx, from, time.Time{})
}

func (s *SQLite) copyFrom(ctx context.Context, from *SQLite, since time.Time) (added int, err error) {
	start := int64(math.MinInt64)
	if !since.IsZero() {
		start = since.UnixNano()
	}
	rows, err := from.rows(ctx, "SELECT id, run, details FROM runs WHERE started_at >= ? ORDER BY id", start)
	if err != nil {
		return 0, err
	}
	for _, r := range rows {
		if r.digest() != r.id {
			return 0, from.named(fmt.Errorf("run %.32s is damaged", r.id))
		}
	}
	return s.insertAll(ctx, rows)
}

// Export replaces a file with a store of the runs that started since a time,
// which may be zero. The same runs give the same bytes.
func (s *SQLite) Export(ctx context.Context, file string, since time.Time) (count int, err error) {
	own, _ := os.Stat(s.path)
	if target, err := os.Stat(file); err == nil && os.SameFile(own, target) {
		return 0, errors.New("that is the store itself; export to another file")
	}
	temp := filepath.Join(filepath.Dir(file), ".tmp-"+rand.Text()+".db")
	defer os.RemoveAll(temp)
	exported, err := Create(ctx, temp)
	if err != nil {
		return 0, err
	}
	count, err = exported.copyFrom(ctx, s, since)
	exported.Close()
	if err != nil {
		return 0, err
	}
	return count, os.Rename(temp, file)
}
