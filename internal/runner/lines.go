package runner

import "bytes"

// lineWriter hands each whole line that is written to it to a function, which must not keep it.
// A line that is far longer than any result is cut short.
type lineWriter struct {
	read func(line []byte)
	line []byte
}

func (w *lineWriter) Write(chunk []byte) (int, error) {
	const longestLine = 1 << 20
	for part := range bytes.Lines(chunk) {
		if len(w.line) < longestLine {
			w.line = append(w.line, part...)
		}
		if bytes.HasSuffix(part, []byte("\n")) {
			w.read(w.line)
			w.line = w.line[:0]
		}
	}
	return len(chunk), nil
}
