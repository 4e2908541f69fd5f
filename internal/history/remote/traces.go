package remote

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/cache"
	"github.com/cisave/cisave/internal/history"
)

const (
	// traceExtension marks the file beside that of a waiting run. A cisave that knows no traces passes over it.
	traceExtension = ".trace"
	// waitingTraceBytes bounds the traces in one folder of the outbox, however long the hub is down.
	waitingTraceBytes = 128 << 20
)

// Trace implements [history.Store]. It keeps what it has fetched in the user's cache.
func (s *Store) Trace(ctx context.Context, traceID string) ([]byte, error) {
	// Traces whose IDs start with the same digit replace each other, so the cache holds at most 16.
	name := fmt.Sprintf("trace %.1s", traceID)
	cached, found := cache.Load[[]byte](s.cache, name)
	if found && history.TraceID(cached) == traceID {
		return cached, nil
	}
	trace, err := s.client.Trace(ctx, traceID)
	if err != nil {
		return nil, err
	}
	_ = s.cache.Put(name, trace) // Without it, the next decision is only slower.
	return trace, nil
}

// sendTrace makes one attempt. A trace that does not arrive costs only time, since its tests then run.
func (s *Store) sendTrace(ctx context.Context, runID string, trace []byte) {
	if err := s.client.PutTrace(ctx, runID, trace); err != nil {
		s.noteLostTrace(runID, err)
	}
}

func (s *Store) noteLostTrace(runID string, cause error) {
	s.Note(fmt.Sprintf("run %s was sent without its trace: %v", runID, cause))
}

func hasUsableTrace(sealed history.Sealed) bool {
	run, err := sealed.DecodeRun()
	return err == nil && run.HasUsableTrace()
}

// uploadTrace sends the trace of a run from another store, if that still has it.
func (s *Store) uploadTrace(ctx context.Context, sealed history.Sealed, readTrace history.TraceReader) {
	run, err := sealed.DecodeRun()
	if err != nil {
		return
	}
	trace, err := readTrace(ctx, run.TraceID)
	if err == nil {
		s.sendTrace(ctx, run.ID, trace)
	} else if !errors.Is(err, history.ErrNoTrace) {
		s.noteLostTrace(run.ID, err)
	}
}

// waitingTrace is in the outbox, though its run has left.
type waitingTrace struct {
	runID, path string
}

// sendWaitingTrace removes the trace's file, whatever comes of it.
func (s *Store) sendWaitingTrace(ctx context.Context, waiting waitingTrace) {
	trace, err := os.ReadFile(waiting.path)
	if err == nil {
		s.sendTrace(ctx, waiting.runID, trace)
	}
	_ = os.Remove(waiting.path) // If the file stays, it goes when another trace is kept.
}

// traceFile returns the path at which the trace of a waiting run would be.
func traceFile(runFile string) string { return strings.TrimSuffix(runFile, ".json") + traceExtension }

// queueTrace writes a trace beside its waiting run, and makes room for it.
func (s *Store) queueTrace(runFile string, trace []byte) {
	removeOldTraces(filepath.Dir(runFile), waitingTraceBytes-int64(len(trace)))
	if err := atomicfile.WriteBytes(traceFile(runFile), trace); err != nil {
		s.Note("this run waits without its trace: " + err.Error())
	}
}

// removeOldTraces leaves the newest traces that fit, of runs that still wait.
// It ignores errors, since another job may be removing the same files.
func removeOldTraces(folder string, roomBytes int64) {
	entries, _ := os.ReadDir(folder)
	var traces []fs.FileInfo
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && filepath.Ext(entry.Name()) == traceExtension {
			traces = append(traces, info)
		}
	}
	slices.SortFunc(traces, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })

	for _, trace := range traces {
		path := filepath.Join(folder, trace.Name())
		_, err := os.Stat(strings.TrimSuffix(path, traceExtension) + ".json")
		if err != nil || trace.Size() > roomBytes {
			_ = os.Remove(path)
			continue
		}
		roomBytes -= trace.Size()
	}
}
