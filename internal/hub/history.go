package hub

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"

	"github.com/cisave/cisave/internal/history"
)

// History is a project's runs on a hub, with an outbox for those that the hub has not yet acknowledged.
type History struct {
	*Client
	// Note receives what the user should know but is no error, such as that a run was sent without its tests.
	Note func(message string)

	outbox outbox
}

// NewHistory is NewClient for runs.
func NewHistory(address string, getenv func(string) string) (*History, error) {
	client, err := NewClient(address, getenv)
	if err != nil {
		return nil, err
	}
	return &History{Client: client, Note: func(string) {}, outbox: newOutbox(client, getenv)}, nil
}

// Past returns what a decision needs. It first sends what is waiting, and counts the failures that it cannot send.
// All of it takes at most the client's Timeout.
func (h *History) Past(ctx context.Context, suite history.Suite, line string) (history.Past, error) {
	ctx, stop := context.WithTimeout(ctx, h.Timeout)
	defer stop()
	sending, stopSending := withHalfTheTime(ctx)
	defer stopSending()
	flushed, err := h.flush(sending)
	if err != nil {
		return history.Past{}, err
	}
	past, err := Get[Past](ctx, h.Client, "/past?"+url.Values{"suite": {suite.ID}, "line": {line}}.Encode())
	if err != nil {
		return history.Past{}, err
	}
	if past.Runs == nil {
		return history.Past{}, fmt.Errorf("%s is not a cisave hub", h.base)
	}
	briefs, err := withUnsentFailures(past.Runs, flushed.unsent, suite)
	if err != nil {
		return history.Past{}, err
	}
	return history.PastOf(briefs)
}

// Delivery is what became of a record.
type Delivery int

// A record is Dropped if the job may not write, as a fork's may not.
const (
	Lost Delivery = iota
	Acknowledged
	Kept
	Dropped
)

// Add keeps a record on disk until the hub has acknowledged it. The error says why it has not.
func (h *History) Add(ctx context.Context, record history.Record) (Delivery, error) {
	if !h.HasToken() {
		return Dropped, fmt.Errorf("%s is not set", TokenVariable)
	}
	sealed, err := h.sealWithinLimits(record)
	if err != nil {
		return Lost, err
	}
	file, keepErr := h.outbox.keep(sealed)
	ctx, stop := context.WithTimeout(ctx, h.Timeout)
	defer stop()
	_, err = h.deliver(ctx, sealed)
	switch {
	case err == nil:
		_ = os.Remove(file) // Sending it twice does no harm.
		_, _ = h.flush(ctx) // Earlier runs can wait longer.
		return Acknowledged, nil
	case mayOnlyRead(err):
		_ = os.Remove(file) // The next attempt would drop it too.
		return Dropped, err
	case keepErr != nil:
		return Lost, errors.Join(err, keepErr)
	}
	return Kept, err
}

// sealWithinLimits leaves out tests that no hub would take, so that they do not fill the outbox.
func (h *History) sealWithinLimits(record history.Record) (history.Sealed, error) {
	sealed, err := history.Seal(record)
	if err != nil {
		return sealed, err
	}
	if len(sealed.Details) <= MaxJSONBytes/2 {
		_, _, err = sealed.Open()
		if err == nil {
			return sealed, nil
		}
	}
	h.Note("this run has more tests than a hub takes, so it goes without them and vouches for none")
	return history.Seal(history.Record{Run: record.Run})
}

// Merge adds a store's runs, and returns how many were new. A run that the hub refuses does not hold up the rest.
func (h *History) Merge(ctx context.Context, from *history.SQLite) (added int, err error) {
	records, err := from.AllSealed(ctx)
	if err != nil {
		return 0, err
	}
	var refusals []error
	for _, sealed := range records {
		isNew, err := h.deliver(ctx, sealed)
		if isOutage(err) || mayOnlyRead(err) {
			return added, err
		}
		if err != nil {
			refusals = append(refusals, fmt.Errorf("run %.32s: %w", sealed.ID, err))
		}
		if isNew {
			added++
		}
	}
	if len(refusals) > 0 {
		return added, fmt.Errorf("runs not added: %d; the first is %w", len(refusals), refusals[0])
	}
	return added, nil
}

// CopyTo adds all of the project's runs to a store.
func (h *History) CopyTo(ctx context.Context, store *history.SQLite) error {
	for after := ""; ; {
		page, err := Get[Page](ctx, h.Client, "/runs?after="+url.QueryEscape(after))
		if err != nil || len(page.Runs) == 0 {
			return err
		}
		_, err = store.AddSealed(ctx, page.Runs)
		if err != nil {
			return err
		}
		after = page.Runs[len(page.Runs)-1].ID
	}
}
