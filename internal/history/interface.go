package history

import (
	"context"
	"errors"
)

// Store is where a project's runs are kept: an SQLite file, or a hub. Package stores opens either.
// A store holds nothing open between calls, so it need not be closed.
type Store interface {
	// Past returns what a decision on a line needs of a suite's runs. A store that does not exist yet has none.
	Past(ctx context.Context, suite Suite, line string) (Past, error)
	// Suites returns the suites that ran last, the latest first, up to [MaxSuites].
	Suites(ctx context.Context) ([]Suite, error)

	// Details returns the details of the runs with the given IDs, in no particular order.
	// Those of a run that the store lacks are empty or absent.
	Details(ctx context.Context, ids ...string) ([]Details, error)
	// Trace returns a trace once its digest has been checked. If the store lacks it, the error is [ErrNoTrace].
	Trace(ctx context.Context, traceID string) ([]byte, error)
	// Prepare is called before tests run, so that a store inside the checkout does not appear only after them.
	Prepare(ctx context.Context)
	// Add stores a run. It fails only if the run is lost through a fault.
	Add(ctx context.Context, record Record) (Receipt, error)
}

// MaxSuites is the most suites that a store lists.
const MaxSuites = 200

// ErrNoStore means that nothing has been recorded at an address.
var ErrNoStore = errors.New("no history has been recorded there")

// Delivery is what became of a run that was added to a store.
type Delivery int

// The deliveries.
const (
	// Added means that the store now has the run.
	Added Delivery = iota
	// Duplicate means that the store had the run already.
	Duplicate
	// Queued means that the run waits in an outbox, and will be sent later.
	Queued
	// Dropped means that the job may not write to the store, as a fork's may not.
	Dropped
)

// Receipt says what became of a run.
type Receipt struct {
	Delivery Delivery
	// Cause says why the run was queued or dropped.
	Cause error
	// Notes holds what else the user should know, such as that the run went without its tests.
	Notes []string
}
