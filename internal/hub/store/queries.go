package store

import (
	"context"
	"database/sql"
	"encoding/json"
)

// executor is a database or a transaction.
type executor interface {
	ExecContext(ctx context.Context, statement string, args ...any) (sql.Result, error)
}

// querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// changeRows runs a statement, and returns the number of rows that it changed.
func changeRows(ctx context.Context, e executor, statement string, args ...any) (int64, error) {
	result, err := e.ExecContext(ctx, statement, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// row is the result of a query for one row, or the current row of several.
type row interface {
	Scan(columns ...any) error
}

// scanner makes a value of a row.
type scanner[T any] func(row) (T, error)

// queryAll returns what scan makes of each row of a query. With no row, the slice is empty and not nil,
// which JSON would spell as null.
func queryAll[T any](ctx context.Context, q querier, scan scanner[T], query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }() // Err reports whatever went wrong.
	items := []T{}
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return items, rows.Err()
}

// exists reports whether a query has any row.
func (s *Store) exists(ctx context.Context, query string, args ...any) (bool, error) {
	var found bool
	err := s.db.QueryRowContext(ctx, "SELECT EXISTS ("+query+")", args...).Scan(&found)
	return found, err
}

// scanString reads a row that has one column of text.
func scanString(r row) (string, error) {
	var text string
	err := r.Scan(&text)
	return text, err
}

// scanJSON reads a row that has one column of JSON.
func scanJSON[T any](r row) (T, error) {
	var value T
	var content []byte
	if err := r.Scan(&content); err != nil {
		return value, err
	}
	err := json.Unmarshal(content, &value)
	return value, err
}
