package history

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
)

// MaxTraceBytes is the size of the largest trace that is kept. A run with a larger one is recorded without it.
const MaxTraceBytes = 64 << 20

// ErrNoTrace means that a store never had a trace, or has dropped it.
var ErrNoTrace = errors.New("the history does not hold that trace")

// TraceReader is as [Store.Trace].
type TraceReader func(ctx context.Context, traceID string) ([]byte, error)

// TraceID returns the name of a trace. It is a digest, so nobody can put another trace in the place of a run's own.
func TraceID(trace []byte) string { return fmt.Sprintf("%x", sha256.Sum256(trace)) }

// CheckTrace refuses a trace that is not the one with the given ID.
func CheckTrace(id string, trace []byte) error {
	if TraceID(trace) != id {
		return fmt.Errorf("trace %.12s is damaged", id)
	}
	return nil
}

func (r Record) hasTrace() bool { return len(r.Trace) > 0 && len(r.Trace) <= MaxTraceBytes }

// TraceNotes tells the user if the record's trace is too large to keep.
func (r Record) TraceNotes() []string {
	if len(r.Trace) <= MaxTraceBytes {
		return nil
	}
	const message = "this run's trace is larger than the limit of %d MiB, so the run is recorded without it"
	return []string{fmt.Sprintf(message, MaxTraceBytes>>20)}
}

// HasUsableTrace reports whether the run names a trace that can be evidence. Stores keep no other trace.
func (r Run) HasUsableTrace() bool {
	return r.TraceID != "" && r.Status == Passed && !r.Imported && r.Tree != ""
}
