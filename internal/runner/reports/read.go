package reports

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// These are the limits on reports. Reading one takes memory for each test, but not for the rest of its text.
const (
	// MaxBytes limits the size of each file.
	MaxBytes = 256 << 20
	// MaxDepth limits how deep suites are nested.
	MaxDepth = 64
	// MaxTests limits the tests in all the files of one run.
	MaxTests = 1_000_000
)

var (
	errOtherFormat  = errors.New("this is not JUnit XML, TRX or the output of `go test -json`")
	errEmpty        = errors.New("the report is empty; the runner may have died before writing it")
	errTooLarge     = fmt.Errorf("the report is over %d MiB; leave test output out of it, or split it", MaxBytes>>20)
	errTooManyTests = fmt.Errorf("the run has over %d tests; split it into suites or shards", MaxTests)
)

// reportExtensions are those that the name of a report may have.
var reportExtensions = []string{".xml", ".trx", ".json", ".jsonl", ""}

// ReadFiles adds the reports of one run, and returns the paths that it passed over.
//
// Runners keep logs and files of their own formats beside their reports, and a glob matches those too.
// They are passed over, unless there is nothing else. A report that is damaged is always an error.
func (r *Report) ReadFiles(paths []string) (passedOver []string, err error) {
	var damaged, foreign []error
	for _, path := range paths {
		err := r.ReadFile(path)
		if errors.Is(err, errOtherFormat) {
			foreign = append(foreign, err)
			passedOver = append(passedOver, path)
		} else if err != nil {
			damaged = append(damaged, err)
		}
	}
	if len(passedOver) == len(paths) {
		return nil, errors.Join(foreign...)
	}
	return passedOver, errors.Join(damaged...)
}

// ReadFile adds a report in any of the formats.
func (r *Report) ReadFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}

	err = r.readOpenFile(file, info)
	// An empty file has only its name to show whether it was meant to be a report.
	if errors.Is(err, errEmpty) && !slices.Contains(reportExtensions, filepath.Ext(path)) {
		err = errOtherFormat
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (r *Report) readOpenFile(file *os.File, info os.FileInfo) error {
	if info.IsDir() {
		return errOtherFormat
	}
	if info.Size() > MaxBytes {
		return errTooLarge
	}

	err := r.read(file)
	if info.Mode().IsRegular() {
		r.lastDocument().modified = info.ModTime()
	}
	return err
}

// DistrustBefore treats the files that were written before a time as those of an earlier run, which cannot show that
// a test file has passed in full. It must be called before Locate.
func (r *Report) DistrustBefore(start time.Time) {
	for i, file := range r.documents {
		if !file.modified.IsZero() && file.modified.Before(start) {
			r.documents[i].untrusted = true
		}
	}
}

// read adds one document. After an error, the tests before it stay in the report.
func (r *Report) read(source io.Reader) error {
	r.documents = append(r.documents, document{})
	limited := &io.LimitedReader{R: source, N: MaxBytes + 1} // A pipe has no size to check beforehand.
	err := r.readText(asUTF8(limited))
	if limited.N == 0 {
		err = errTooLarge
	}
	r.lastDocument().untrusted = err != nil
	return err
}

func (r *Report) lastDocument() *document {
	return &r.documents[len(r.documents)-1]
}

// readText tells the format from the first character.
func (r *Report) readText(text *bufio.Reader) error {
	start, err := text.Peek(text.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	start = bytes.TrimSpace(start)
	switch {
	case len(start) == 0:
		return errEmpty
	case start[0] == '<':
		return r.readXML(text)
	default:
		return r.readGoEvents(text)
	}
}
