package history

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"math"
)

// An entry of the column "files" is a path's number, its part, and for a result its microseconds plus one, or zero.
type part = uint64

const (
	partPassed part = iota
	partFailed
	partFlaky
	partLeftOut
	partChanged
)

// pathNumbers mirrors the table "paths" during a transaction.
type pathNumbers map[string]int64

func (numbers pathNumbers) of(ctx context.Context, tx *sql.Tx, path string) (number int64, err error) {
	number, known := numbers[path]
	if !known {
		err = tx.QueryRowContext(ctx, "INSERT INTO paths (path) VALUES (?) RETURNING number", path).Scan(&number)
		numbers[path] = number
	}
	return number, err
}

func readPaths(ctx context.Context, tx *sql.Tx) (map[int64]string, error) {
	found, err := tx.QueryContext(ctx, "SELECT number, path FROM paths")
	if err != nil {
		return nil, err
	}
	paths := map[int64]string{}
	for err == nil && found.Next() {
		var number int64
		var path string
		err = found.Scan(&number, &path)
		paths[number] = path
	}
	return paths, errors.Join(err, found.Err(), found.Close())
}

func readPathNumbers(ctx context.Context, tx *sql.Tx) (pathNumbers, error) {
	paths, err := readPaths(ctx, tx)
	numbers := make(pathNumbers, len(paths))
	for number, path := range paths {
		numbers[path] = number
	}
	return numbers, err
}

func (f Files) encode(numberOf func(path string) (int64, error)) (blob []byte, err error) {
	blob = []byte{}
	add := func(path string, p part, seconds float64) {
		var number int64
		if err == nil {
			number, err = numberOf(path)
		}
		var micros uint64
		if seconds >= 0 {
			micros = uint64(math.Round(seconds*1e6)) + 1
		}
		blob = binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(blob, uint64(number)), p), micros)
	}
	for _, result := range f.Results {
		switch {
		case result.Flaky:
			add(result.Test, partFlaky, result.Seconds)
		case result.Failed:
			add(result.Test, partFailed, result.Seconds)
		default:
			add(result.Test, partPassed, result.Seconds)
		}
	}
	for _, path := range f.LeftOut {
		add(path, partLeftOut, math.NaN())
	}
	for _, path := range f.Changed {
		add(path, partChanged, math.NaN())
	}
	return blob, err
}

// eachEntry reports false if the blob is damaged.
func eachEntry(blob []byte, visit func(number int64, p part, seconds float64)) bool {
	for len(blob) > 0 {
		var fields [3]uint64
		for i := range fields {
			value, size := binary.Uvarint(blob)
			if size <= 0 {
				return false
			}
			fields[i] = value
			blob = blob[size:]
		}
		seconds := math.NaN()
		if fields[2] > 0 {
			seconds = float64(fields[2]-1) / 1e6
		}
		visit(int64(fields[0]), fields[1], seconds)
	}
	return true
}

// forgetUnusedPaths follows the removal of runs.
func forgetUnusedPaths(ctx context.Context, tx *sql.Tx) error {
	unused, err := readPaths(ctx, tx)
	if err != nil {
		return err
	}
	log, err := readFileLog(ctx, tx, Suite{}, math.MinInt64)
	for _, run := range log.runs {
		eachEntry(run.blob, func(number int64, _ part, _ float64) { delete(unused, number) })
	}
	for number := range unused {
		if err == nil {
			_, err = tx.ExecContext(ctx, "DELETE FROM paths WHERE number = ?", number)
		}
	}
	return err
}
