package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/repo/source"
)

// git takes a file for binary if it has a NUL in its first binaryTestBytes, or is larger than hugeFileBytes.
const (
	binaryTestBytes = 8000
	hugeFileBytes   = 512 << 20
)

// treatment is what a path's attributes make git do with the file.
type treatment int

const (
	// byContent means that the content alone tells whether the file has lines.
	byContent treatment = iota
	asBinary
	// bySettings means that a filter, an encoding or a diff driver has a say.
	bySettings
)

// treatments looks up the attributes of the deltas' paths.
func (s *Scratch) treatments(ctx context.Context, deltas []Delta) (map[string]treatment, error) {
	paths := make([]string, len(deltas))
	for i, delta := range deltas {
		paths[i] = delta.Path
	}
	listing, err := s.indexCommand(ctx, joinWithNUL(paths),
		"check-attr", "-z", "--stdin", "diff", "filter", "ident", "working-tree-encoding")
	if err != nil {
		return nil, err
	}

	treatments := map[string]treatment{}
	const fieldsPerRecord = 3
	for record := range slices.Chunk(strings.Split(listing, "\x00"), fieldsPerRecord) {
		if len(record) < fieldsPerRecord {
			break // This is what follows the last NUL.
		}
		path := record[0]
		attribute := record[1]
		value := record[2]
		switch {
		case attribute == "diff" && value == "unset":
			treatments[path] = max(treatments[path], asBinary)
		case value != "unspecified" && value != "unset":
			treatments[path] = bySettings
		}
	}
	return treatments, nil
}

// measurement is what git would say of a changed file, if it had the blob.
type measurement struct {
	// size is that on disk. The blob may be smaller by its carriage returns,
	// but is on the same side of source.MaxBytes.
	size int64
	// lines counts the added lines. A binary file has none.
	lines int
}

// errNeedsGit means that a file cannot be measured without its blob.
var errNeedsGit = errors.New("only git can measure the file")

// measureFile measures a new file, or an edited binary one. It reads only the start of a binary file.
func measureFile(path string, delta Delta, treatment treatment) (measurement, error) {
	if treatment == bySettings || delta.New.Mode == SymlinkMode {
		return measurement{}, errNeedsGit
	}

	file, err := os.Open(path)
	if err != nil {
		return measurement{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return measurement{}, err
	}
	result := measurement{size: info.Size()}

	content := bufio.NewReaderSize(file, binaryTestBytes)
	start, err := content.Peek(binaryTestBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return measurement{}, err
	}
	isBinary := bytes.IndexByte(start, nul) >= 0 || result.size > hugeFileBytes
	if isBinary {
		return result, nil
	}

	// Converting line ends can halve a file, and so decide whether it is small enough to be scanned.
	isNearLimit := result.size > source.MaxBytes && result.size <= 2*source.MaxBytes
	if isNearLimit && bytes.Contains(start, []byte("\r\n")) {
		return measurement{}, errNeedsGit
	}
	if treatment == asBinary {
		return result, nil
	}
	// Counting the lines of an edit takes a diff.
	if delta.Old.Exists() {
		return measurement{}, errNeedsGit
	}
	result.lines, err = countLines(content)
	return result, err
}

// countLines counts as git does, to which a last line without a line feed is a line too.
func countLines(content io.Reader) (int, error) {
	const bufferBytes = 32 << 10
	buffer := make([]byte, bufferBytes)
	lines := 0
	isInLine := false
	for {
		size, err := content.Read(buffer)
		if size > 0 {
			lines += bytes.Count(buffer[:size], []byte("\n"))
			isInLine = buffer[size-1] != '\n'
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return 0, err
		}
	}
	if isInLine {
		lines++
	}
	return lines, nil
}
