package store

import (
	"context"
	"errors"
	"io"
	"time"
)

// chunkBytes keeps any one write short, so that runs need not wait behind a layer.
const chunkBytes = 1 << 20

// AddLayer takes content that is known to have the digest. The layer exists once all of it does.
func (s *Store) AddLayer(ctx context.Context, project, digest string, content io.Reader) (bool, error) {
	var size int64
	for chunk := make([]byte, chunkBytes); ; size += chunkBytes {
		n, err := io.ReadFull(content, chunk)
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return false, err
		}
		if n > 0 {
			if _, err := s.change(ctx, "INSERT INTO chunks VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING", project, digest, size, chunk[:n]); err != nil {
				return false, err
			}
		}
		if n < chunkBytes {
			added, err := s.change(ctx, "INSERT INTO layers VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING", project, digest, size+int64(n), time.Now().UnixNano())
			return added > 0, err
		}
	}
}

// LayerSize is negative if there is no such layer.
func (s *Store) LayerSize(ctx context.Context, project, digest string) (int64, error) {
	sizes, err := collect(ctx, s, whole[int64], "SELECT size FROM layers WHERE project = $1 AND digest = $2", project, digest)
	return append(sizes, -1)[0], err
}

// CopyLayer holds no connection while it waits for a slow reader.
func (s *Store) CopyLayer(ctx context.Context, w io.Writer, project, digest string, size int64) error {
	for start := int64(0); start < size; start += chunkBytes {
		var chunk []byte
		if err := s.db.QueryRowContext(ctx, "SELECT content FROM chunks WHERE project = $1 AND digest = $2 AND start = $3", project, digest, start).Scan(&chunk); err != nil {
			return err
		}
		if _, err := w.Write(chunk); err != nil {
			return err
		}
	}
	return nil
}
