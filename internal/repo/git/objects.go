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
	ID string
	// Type is "commit", "tree", "blob" or "tag".
	Type string
	Size int64
}

var objectID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// IsObjectID reports whether text is a full ID, by SHA-1 or SHA-256.
func IsObjectID(text string) bool { return objectID.MatchString(text) }

// Objects looks up the full IDs of commits and blobs. Those that the
// repository lacks, and any other text, are absent from the result.
func (r *Repo) Objects(ctx context.Context, ids []string) (map[string]Object, error) {
	objects, err := r.unstored.objects(ctx, ids)
	if err != nil {
		return nil, err
	}
	stored, err := r.storedObjects(ctx, ids)
	if err != nil {
		return nil, err
	}
	maps.Copy(objects, stored)
	return objects, nil
}

// storedObjects is Objects without the files that were only hashed.
func (r *Repo) storedObjects(ctx context.Context, ids []string) (map[string]Object, error) {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !IsObjectID(id) })
	if len(ids) == 0 {
		return nil, nil
	}
	if r.partial {
		present, err := r.presentInPartialClone(ctx, ids)
		if err != nil {
			return nil, err
		}
		ids = present
	}

	catFile := command{args: []string{"cat-file", "--batch-check", "--buffer"}, input: joinLines(ids)}
	return parseOutput(ctx, r, catFile, func(out *bufio.Reader) (map[string]Object, error) {
		return readObjectHeaders(out, ids)
	})
}

// presentInPartialClone leaves out the objects that the clone lacks. Kept from fetching, cat-file would die at them.
func (r *Repo) presentInPartialClone(ctx context.Context, ids []string) ([]string, error) {
	listing, err := r.run(ctx, command{
		args: []string{
			"rev-list", "--objects", "--no-object-names", "--no-walk", "--filter=tree:0",
			"--missing=allow-any", "--ignore-missing", "--stdin",
		},
		input: joinLines(ids),
	})
	return strings.Fields(listing), err
}

func readObjectHeaders(out *bufio.Reader, ids []string) (map[string]Object, error) {
	found := make(map[string]Object, len(ids))
	for _, id := range ids {
		object, err := readObjectHeader(out)
		if err != nil {
			return nil, err
		}
		if object.ID != "" {
			found[id] = object
		}
	}
	return found, nil
}

// readObjectHeader reads a line "ID TYPE SIZE". It returns the zero Object for "ID missing".
func readObjectHeader(out *bufio.Reader) (Object, error) {
	line, err := readField(out, '\n')
	if err != nil {
		return Object{}, err
	}
	id, rest, _ := strings.Cut(line, " ")
	objectType, digits, exists := strings.Cut(rest, " ")
	if !exists {
		return Object{}, nil
	}
	size, err := strconv.ParseInt(digits, 10, 64)
	return Object{ID: id, Type: objectType, Size: size}, err
}

// ReadBlobs calls visit with the content of each blob, in order. The content
// is valid only during the call. Every blob must exist.
func (r *Repo) ReadBlobs(ctx context.Context, ids []string, visit func(index int, content []byte)) error {
	if err := r.unstored.store(ctx, ids); err != nil {
		return err
	}
	catFile := command{args: []string{"cat-file", "--batch", "--buffer"}, input: joinLines(ids)}
	return r.stream(ctx, catFile, func(out *bufio.Reader) error { return readBlobs(out, ids, visit) })
}

func readBlobs(out *bufio.Reader, ids []string, visit func(index int, content []byte)) error {
	var buffer []byte
	for i, id := range ids {
		object, err := readObjectHeader(out)
		if err != nil {
			return err
		}
		if object.Type != "blob" {
			return fmt.Errorf("git has no blob %s", id)
		}
		// git ends each object with a line feed of its own.
		withLineFeed := int(object.Size) + 1
		buffer = slices.Grow(buffer[:0], withLineFeed)[:withLineFeed]
		if _, err := io.ReadFull(out, buffer); err != nil {
			return err
		}
		visit(i, buffer[:object.Size])
	}
	return nil
}
