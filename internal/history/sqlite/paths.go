package sqlite

import (
	"context"
	"database/sql"

	"github.com/cisave/cisave/internal/history"
)

// readPaths returns the table paths, by number.
func readPaths(ctx context.Context, tx *sql.Tx) (map[int64]string, error) {
	paths := map[int64]string{}
	scan := func(row *sql.Rows) error {
		var number int64
		var path string
		if err := row.Scan(&number, &path); err != nil {
			return err
		}
		paths[number] = path
		return nil
	}
	err := eachRow(ctx, tx, scan, "SELECT number, path FROM paths")
	return paths, err
}

// pathNumbers mirrors the table paths, by path, during a transaction that writes.
type pathNumbers map[string]int64

func readPathNumbers(ctx context.Context, tx *sql.Tx) (pathNumbers, error) {
	paths, err := readPaths(ctx, tx)
	if err != nil {
		return nil, err
	}
	numbers := make(pathNumbers, len(paths))
	for number, path := range paths {
		numbers[path] = number
	}
	return numbers, nil
}

// pack returns the value of the column files. It first adds the new paths to the table.
func (numbers pathNumbers) pack(ctx context.Context, tx *sql.Tx, files history.Files) ([]byte, error) {
	for _, path := range files.Paths() {
		if _, known := numbers[path]; known {
			continue
		}
		var number int64
		const insert = "INSERT INTO paths (path) VALUES (?) RETURNING number"
		if err := tx.QueryRowContext(ctx, insert, path).Scan(&number); err != nil {
			return nil, err
		}
		numbers[path] = number
	}
	return files.Pack(func(path string) int64 { return numbers[path] }), nil
}

// deleteUnusedPaths removes the paths that no run names any more.
func deleteUnusedPaths(ctx context.Context, tx *sql.Tx) error {
	unused, err := readPaths(ctx, tx)
	if err != nil {
		return err
	}
	log, err := readFileLog(ctx, tx, history.Suite{}, beforeAllRuns)
	if err != nil {
		return err
	}
	log.EachPathNumber(func(number int64) { delete(unused, number) })

	for number := range unused {
		if _, err := tx.ExecContext(ctx, "DELETE FROM paths WHERE number = ?", number); err != nil {
			return err
		}
	}
	return nil
}
