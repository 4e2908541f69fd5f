package git

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Object describes something that git stores.
type Object struct {
	ID   string
	Type string
	Size int64
}

var objectID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// IsObjectID reports whether text is a full ID.
func IsObjectID(text string) bool { return objectID.MatchString(text) }

// Objects looks up the full IDs of commits and blobs. Those that the
// repository lacks, and any other text, are absent from the result.
func (r *Repo) Objects(ctx context.Context, ids []string) (map[string]Object, error) {
	onDisk, err := r.unstored.objects(ctx, ids)
	if err != nil {
		return nil, err
	}
	stored, err := r.storedObjects(ctx, ids)
	maps.Copy(onDisk, stored)
	return onDisk, err
}

func (r *Repo) storedObjects(ctx context.Context, ids []string) (map[string]Object, error) {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !IsObjectID(id) })
	if len(ids) == 0 {
		return nil, nil
	} else if r.partial {
		// Kept from fetching, cat-file dies at an object that a partial clone lacks; rev-list does not.
		present, err := r.output(ctx, lines(ids), "rev-list", "--objects", "--no-object-names", "--no-walk", "--filter=tree:0", "--missing=allow-any", "--ignore-missing", "--stdin")
		if err != nil {
			return nil, err
		}
		ids = strings.Fields(present)
	}
	found := make(map[string]Object, len(ids))
	err := r.stream(ctx, lines(ids), func(out *bufio.Reader) error {
		for _, id := range ids {
			object, err := readObjectHeader(out)
			if err != nil {
				return err
			}
			if object.ID != "" {
				found[id] = object
			}
		}
		return nil
	}, "cat-file", "--batch-check", "--buffer")
	return found, err
}

// readObjectHeader returns the zero Object for a missing one.
func readObjectHeader(out *bufio.Reader) (Object, error) {
	line, err := field(out, '\n')
	parts := strings.Fields(line)
	if err != nil || len(parts) != 3 {
		return Object{}, err
	}
	size, err := strconv.ParseInt(parts[2], 10, 64)
	return Object{ID: parts[0], Type: parts[1], Size: size}, err
}

// ReadBlobs calls visit with the content of each blob, in order. The content
// is valid only during the call. Every blob must exist.
func (r *Repo) ReadBlobs(ctx context.Context, ids []string, visit func(index int, content []byte)) error {
	err := r.unstored.store(ctx, ids)
	if err != nil {
		return err
	}
	return r.stream(ctx, lines(ids), func(out *bufio.Reader) error {
		var content []byte
		for i, id := range ids {
			object, err := readObjectHeader(out)
			if err != nil {
				return err
			}
			if object.Type != "blob" {
				return fmt.Errorf("git has no blob %s", id)
			}
			content = slices.Grow(content[:0], int(object.Size)+1)[:object.Size+1]
			if _, err := io.ReadFull(out, content); err != nil {
				return err
			}
			visit(i, content[:object.Size])
		}
		return nil
	}, "cat-file", "--batch", "--buffer")
}
