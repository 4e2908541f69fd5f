package history

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/cisave/cisave/features"
)

// Sealed is a record as stores keep it and a hub passes it on. Its ID is a digest of the rest.
type Sealed struct {
	Version int    `json:"format_version"`
	ID      string `json:"id"`
	Run     []byte `json:"run"`
	Details []byte `json:"details"`
}

func (r row) sealed() Sealed { return Sealed{FormatVersion, r.id, r.run, r.details} }

// Seal encodes a record.
func Seal(record Record) (Sealed, error) {
	r, err := encode(record)
	return r.sealed(), err
}

func (s Sealed) row() (row, error) {
	r := row{id: s.ID, run: s.Run, details: s.Details}
	if s.Version > FormatVersion {
		return r, fmt.Errorf("run %.32q has format version %d, and this release reads up to %d; upgrade it", s.ID, s.Version, FormatVersion)
	} else if r.digest() != r.id {
		return r, fmt.Errorf("run %.32q is damaged", s.ID)
	}
	return r, nil
}

// DecodeDetails checks a sealed record, and returns its details.
func (s Sealed) DecodeDetails() (Details, error) {
	r, err := s.row()
	if err != nil {
		return Details{}, err
	}
	return r.decodeDetails()
}

// Brief is a run with, in place of its details, only what a decision reads of them.
type Brief struct {
	Version int    `json:"format_version"`
	ID      string `json:"id"`
	Run     []byte `json:"run"`
	// Files is gzipped JSON, or empty if it was left out.
	Files []byte `json:"files,omitempty"`
}

// briefFiles is a Files in the encoding of a store's column, with paths of its own.
type briefFiles struct {
	Paths   []string `json:"paths"`
	Entries []byte   `json:"entries"`
}

// MaxDetailsBytes bounds the details of a run that comes from elsewhere, once they are unzipped.
const MaxDetailsBytes = 128 << 20

// Open checks a sealed record, and returns its run and its brief.
func (s Sealed) Open() (run Run, brief Brief, err error) {
	r, err := s.row()
	if err != nil {
		return run, brief, err
	}
	var details Details
	run, err = r.decodeRun()
	err = errors.Join(err, unzipJSON(r.details, MaxDetailsBytes, &details))
	if err != nil {
		return run, brief, fmt.Errorf("run %s is damaged, or has details beyond the limit of %d MiB: %w", s.ID, MaxDetailsBytes>>20, err)
	}
	var files briefFiles
	files.Entries, _ = details.Files().encode(func(path string) (int64, error) { // This numbering cannot fail.
		files.Paths = append(files.Paths, path)
		return int64(len(files.Paths) - 1), nil
	})
	zipped, err := zipJSON(files)
	return run, Brief{s.Version, s.ID, s.Run, zipped}, err
}

func zipJSON[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	err := errors.Join(json.NewEncoder(zipped).Encode(value), zipped.Close())
	return out.Bytes(), err
}

func unzipJSON[T any](content []byte, maxBytes int64, into *T) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(content))
	if err != nil {
		return err
	}
	return json.NewDecoder(io.LimitReader(unzipped, maxBytes)).Decode(into)
}

// PastOf folds the runs of one suite, in any order.
func PastOf(briefs []Brief) (Past, error) {
	past, runs, log := Past{History: &features.History{}}, make([]Run, len(briefs)), FileLog{runs: map[string]loggedRun{}}
	for i, brief := range briefs {
		var files briefFiles
		var err error
		if brief.Version > FormatVersion {
			return past, fmt.Errorf("a run has format version %d, and this cisave reads up to %d; upgrade cisave", brief.Version, FormatVersion)
		}
		runs[i], err = (row{id: brief.ID, run: brief.Run}).decodeRun()
		if err == nil && len(brief.Files) > 0 {
			err = unzipJSON(brief.Files, math.MaxInt32, &files)
		}
		if err != nil {
			return past, err
		}
		paths := make(map[int64]string, len(files.Paths))
		for number, path := range files.Paths {
			paths[int64(number)] = path
		}
		log.runs[brief.ID] = loggedRun{files.Entries, paths}
	}
	past.add(runs, log)
	return past, nil
}

// AddSealed is AddAll for records from elsewhere.
func (s *SQLite) AddSealed(ctx context.Context, records []Sealed) (added int, err error) {
	rows := make([]row, len(records))
	for i, record := range records {
		rows[i], err = record.row()
		if err != nil {
			return 0, err
		}
	}
	return s.insertAll(ctx, rows)
}

// AllSealed returns every record.
func (s *SQLite) AllSealed(ctx context.Context) (records []Sealed, err error) {
	rows, err := s.rows(ctx, "SELECT id, run, details FROM runs ORDER BY started_at")
	for _, r := range rows {
		records = append(records, r.sealed())
	}
	return records, err
}
