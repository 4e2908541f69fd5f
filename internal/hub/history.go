package hub

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/cisave/cisave/internal/atomicfile"
	"github.com/cisave/cisave/internal/history"
)

// History is a project's runs on a hub, with an outbox for those that the hub has not yet acknowledged.
type History struct {
	*Client
	// outbox is this token's alone. Otherwise a job that may write would send what one that may not had left on the same runner.
	outbox string
}

// NewHistory is NewClient for runs.
func NewHistory(address string, getenv func(string) string) (*History, error) {
	client, err := NewClient(address, getenv)
	if err != nil {
		return nil, err
	}
	folder := getenv("CISAVE_OUTBOX")
	if usual, err := os.UserCacheDir(); folder == "" && err == nil {
		folder = filepath.Join(usual, "cisave-outbox")
	}
	if folder != "" {
		folder = filepath.Join(folder, fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, client.base, " ", client.project, " ", client.token))))
	}
	return &History{client, folder}, nil
}

// Past first sends what is waiting, since that may be a failure. All of it takes at most the client's Timeout.
func (h *History) Past(ctx context.Context, suite history.Suite, line string) (history.Past, error) {
	ctx, stop := context.WithTimeout(ctx, h.Timeout)
	defer stop()
	if _, err := h.Send(ctx); err != nil && StatusOf(err) != http.StatusForbidden {
		return history.Past{}, err
	}
	past, err := Get[Past](ctx, h.Client, "/past?"+url.Values{"suite": {suite.ID}, "line": {line}}.Encode())
	if err == nil && past.Runs == nil {
		err = fmt.Errorf("%s is not a cisave hub", h.base)
	}
	if err != nil {
		return history.Past{}, err
	}
	return history.PastOf(past.Runs)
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
	sealed, err := history.Seal(record)
	if _, _, tooLarge := sealed.Open(); tooLarge != nil || len(sealed.Details) > MaxJSONBytes/2 { // Its verdict matters more than its tests.
		record.Details = history.Details{}
		sealed, err = history.Seal(record)
	}
	if err != nil {
		return Lost, err
	}
	ctx, stop := context.WithTimeout(ctx, h.Timeout)
	defer stop()
	text, _ := json.Marshal(sealed) // It holds only texts and bytes.
	file, unkept := filepath.Join(h.outbox, sealed.ID+".json"), errors.New("there is no folder to keep it in; set CISAVE_OUTBOX")
	if h.outbox != "" {
		unkept = cmp.Or(os.MkdirAll(h.outbox, 0o700), atomicfile.WriteBytes(file, text))
	}
	switch err := h.deliver(ctx, sealed, file); {
	case err == nil:
		_, _ = h.Send(ctx) // Earlier ones can wait longer.
		return Acknowledged, nil
	case StatusOf(err) == http.StatusForbidden:
		return Dropped, err
	case unkept != nil || isFinal(err):
		return Lost, errors.Join(err, unkept)
	default:
		return Kept, err
	}
}

// isFinal reports a refusal of the record itself, which no later try would change.
func isFinal(err error) bool {
	return StatusOf(err) == http.StatusUnprocessableEntity || StatusOf(err) == http.StatusRequestEntityTooLarge
}

func (h *History) upload(ctx context.Context, sealed history.Sealed) (isNew bool, err error) {
	stored, err := Post[Receipt](ctx, h.Client, "/runs", sealed)
	if err == nil && stored.ID != sealed.ID {
		err = fmt.Errorf("%s is not a cisave hub: it did not acknowledge the run", h.base)
	}
	return stored.New, err
}

func (h *History) deliver(ctx context.Context, sealed history.Sealed, file string) error {
	_, err := h.upload(ctx, sealed)
	if err == nil || StatusOf(err) == http.StatusForbidden {
		_ = os.Remove(file) // Sending it twice does no harm.
	} else if isFinal(err) {
		_ = os.Rename(file, file+".refused") // It must not hold up the rest.
	}
	return err
}

// Send empties the outbox, and returns how many runs it sent.
func (h *History) Send(ctx context.Context) (sent int, err error) {
	if h.outbox == "" {
		return 0, nil
	}
	names, _ := fs.Glob(os.DirFS(h.outbox), "*.json")
	for _, name := range names {
		var sealed history.Sealed
		text, err := os.ReadFile(filepath.Join(h.outbox, name))
		if errors.Is(err, fs.ErrNotExist) { // Another job has sent it.
			continue
		} else if err != nil {
			return sent, err
		}
		_ = json.Unmarshal(text, &sealed) // The hub refuses one that is damaged.
		if err := h.deliver(ctx, sealed, filepath.Join(h.outbox, name)); err != nil {
			return sent, err
		}
		sent++
	}
	return sent, nil
}

// Merge adds a store's runs, and returns how many were new.
func (h *History) Merge(ctx context.Context, from *history.Store) (added int, err error) {
	records, err := from.AllSealed(ctx)
	for i := 0; i < len(records) && err == nil; i++ {
		var isNew bool
		if isNew, err = h.upload(ctx, records[i]); isNew {
			added++
		}
	}
	return added, err
}

// CopyTo adds all of the project's runs to a store.
func (h *History) CopyTo(ctx context.Context, store *history.Store) error {
	for after := ""; ; {
		page, err := Get[Page](ctx, h.Client, "/runs?after="+url.QueryEscape(after))
		if err != nil || len(page.Runs) == 0 {
			return err
		}
		if _, err := store.AddSealed(ctx, page.Runs); err != nil {
			return err
		}
		after = page.Runs[len(page.Runs)-1].ID
	}
}
