package store

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"time"
)

// A layer is stored in chunks of this size. That keeps any one write short, so that runs need not wait behind it.
const chunkBytes = 1 << 20

// ErrNoLayer means that a project has no layer with some digest.
var ErrNoLayer = errors.New("the project has no such layer")

// AddLayer takes content that is known to have the digest, and reports whether it was new.
// The layer exists only once all of its chunks do.
func (s *Store) AddLayer(ctx context.Context, project, digest string, content io.Reader) (isNew bool, err error) {
	size, err := s.addChunks(ctx, project, digest, content)
	if err != nil {
		return false, err
	}
	const insert = "INSERT INTO layers VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING"
	added, err := changeRows(ctx, s.db, insert, project, digest, size, time.Now().UnixNano())
	return added > 0, err
}

func (s *Store) addChunks(ctx context.Context, project, digest string, content io.Reader) (size int64, err error) {
	const insert = "INSERT INTO chunks VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING"
	chunk := make([]byte, chunkBytes)
	for {
		length, err := io.ReadFull(content, chunk)
		if errors.Is(err, io.EOF) {
			return size, nil
		}
		// The last chunk may be short.
		if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return 0, err
		}
		if _, err := s.db.ExecContext(ctx, insert, project, digest, size, chunk[:length]); err != nil {
			return 0, err
		}
		size += int64(length)
		if length < chunkBytes {
			return size, nil
		}
	}
}

// LayerSize returns a layer's size in bytes, or [ErrNoLayer].
func (s *Store) LayerSize(ctx context.Context, project, digest string) (int64, error) {
	const query = "SELECT size FROM layers WHERE project = $1 AND digest = $2"
	var size int64
	err := s.db.QueryRowContext(ctx, query, project, digest).Scan(&size)
	if errors.Is(err, sql.ErrNoRows) {
		return 0, ErrNoLayer
	}
	return size, err
}

// CopyLayer writes a layer of a known size. It holds no connection to the database while it waits for the writer.
func (s *Store) CopyLayer(ctx context.Context, w io.Writer, project, digest string, size int64) error {
	const query = "SELECT content FROM chunks WHERE project = $1 AND digest = $2 AND start = $3"
	for start := int64(0); start < size; start += chunkBytes {
		var chunk []byte
		if err := s.db.QueryRowContext(ctx, query, project, digest, start).Scan(&chunk); err != nil {
			return err
		}
		if _, err := w.Write(chunk); err != nil {
			return err
		}
	}
	return nil
}
