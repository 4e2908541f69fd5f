package reports

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on reports. Reading one takes memory for each test, but not for the rest of its text.
const (
	// MaxBytes and MaxDepth are for each file.
	MaxBytes = 256 << 20
	MaxDepth = 64
	// MaxTests is for all the files of one run.
	MaxTests = 1_000_000
)

var (
	errOtherFormat  = errors.New("this is not JUnit XML, TRX or the output of `go test -json`")
	errEmpty        = errors.New("the report is empty; the runner may have died before writing it")
	errTooLarge     = fmt.Errorf("the report is over %d MiB; leave test output out of it, or split it", MaxBytes>>20)
	errTooManyTests = fmt.Errorf("the run has over %d tests; split it into suites or shards", MaxTests)
)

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
		} else {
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

	switch {
	case info.IsDir():
		err = errOtherFormat
	case info.Size() > MaxBytes:
		err = errTooLarge
	default:
		err = r.read(file)
		if info.Mode().IsRegular() {
			r.documents[len(r.documents)-1].modified = info.ModTime()
		}
	}
	// An empty file has only its name to show whether it was meant to be a report.
	if errors.Is(err, errEmpty) && !slices.Contains([]string{".xml", ".trx", ".json", ".jsonl", ""}, filepath.Ext(path)) {
		err = errOtherFormat
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// DistrustBefore takes the files that were written before a time for those of an earlier run. It must come before Locate.
func (r *Report) DistrustBefore(start time.Time) {
	for i, d := range r.documents {
		if !d.modified.IsZero() && d.modified.Before(start) {
			r.documents[i].untrusted = true
		}
	}
}

func (r *Report) read(source io.Reader) error {
	r.documents = append(r.documents, document{})
	limited := &io.LimitedReader{R: source, N: MaxBytes + 1} // A pipe has no size to check beforehand.
	err := r.readText(decoded(limited))
	if limited.N == 0 {
		err = errTooLarge
	}
	r.documents[len(r.documents)-1].untrusted = err != nil
	return err
}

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

// decoded returns the text in UTF-8.
func decoded(source io.Reader) *bufio.Reader {
	const bufferBytes = 64 << 10
	raw := bufio.NewReaderSize(source, bufferBytes)
	start, _ := raw.Peek(200) // A fault in reading comes up again in the next read.
	decoder := unicode.BOMOverride(declaredEncoding(start).NewDecoder())
	return bufio.NewReaderSize(transform.NewReader(raw, decoder), bufferBytes)
}

var encodingDeclaration = regexp.MustCompile(`^<\?xml[^>]*encoding=["']([\w-]+)`)

func declaredEncoding(start []byte) encoding.Encoding {
	match := encodingDeclaration.FindSubmatch(start)
	// A declaration that can be read as ASCII is not in UTF-16, whatever it says.
	if match == nil || bytes.Contains(match[1], []byte("16")) {
		return unicode.UTF8
	}
	declared, err := htmlindex.Get(string(match[1]))
	if err != nil {
		return unicode.UTF8
	}
	return declared
}
