package remote_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/history/remote"
	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/runner/reports"
	"github.com/cisave/cisave/internal/testenv"
)

// filter is a proxy's behaviour. It reports whether it has dealt with a request, which then does not reach the hub.
type filter func(w http.ResponseWriter, r *http.Request) bool

func passAll(http.ResponseWriter, *http.Request) bool { return false }

func hangUp(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) }

func hang(_ http.ResponseWriter, r *http.Request) bool {
	_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice that the client has left.
	<-r.Context().Done()
	return true
}

func answer(status int, body string) filter {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		http.Error(w, body, status)
		return true
	}
}

func onLargeBodies(fault filter) filter {
	return func(w http.ResponseWriter, r *http.Request) bool { return r.ContentLength > 4000 && fault(w, r) }
}

// machine runs jobs that share one outbox, and reach a hub through a proxy.
type machine struct {
	t      *testing.T
	hub    hubtest.Hub
	proxy  *httptest.Server
	filter atomic.Pointer[filter]
	outbox string
	// timeout is the CISAVE_HUB_TIMEOUT of the jobs that are yet to start.
	timeout string
}

func newMachine(t *testing.T, database string) *machine {
	m := &machine{t: t, hub: hubtest.Start(t, database), outbox: t.TempDir(), timeout: "2m"}
	m.setProxy(passAll)
	behind := httputil.NewSingleHostReverseProxy(testenv.Must(url.Parse(m.hub.URL))(t))
	m.proxy = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		handle := *m.filter.Load()
		if !handle(w, request) {
			behind.ServeHTTP(w, request)
		}
	}))
	t.Cleanup(m.proxy.Close)
	return m
}

func (m *machine) setProxy(f filter) { m.filter.Store(&f) }

func (m *machine) jobAt(address, token string) *remote.Store {
	variables := map[string]string{
		api.TokenVariable:    token,
		"CISAVE_OUTBOX":      m.outbox,
		"CISAVE_HUB_TIMEOUT": m.timeout,
		"CISAVE_CACHE":       m.t.TempDir(),
	}
	getenv := func(name string) string { return variables[name] }
	return testenv.Must(remote.Open(address, getenv))(m.t)
}

func (m *machine) job(token string) *remote.Store { return m.jobAt(m.proxy.URL, token) }

func (m *machine) writer() *remote.Store { return m.job(m.hub.Token("shop", store.Write)) }

// leave records runs while the hub is down.
func (m *machine) leave(job *remote.Store, records ...history.Record) {
	m.t.Helper()
	m.setProxy(hangUp)
	defer m.setProxy(passAll)
	for _, record := range records {
		m.expectDelivery(job, record, history.Queued)
	}
}

// add records a run that must reach the hub.
func (m *machine) add(job *remote.Store, record history.Record) {
	m.t.Helper()
	m.expectDelivery(job, record, history.Added)
}

func (m *machine) expectDelivery(job *remote.Store, record history.Record, want history.Delivery) {
	m.t.Helper()
	receipt := testenv.Must(job.Add(m.t.Context(), record))(m.t)
	if receipt.Delivery != want {
		m.t.Fatalf("got %+v, want the delivery %v", receipt, want)
	}
}

// waiting returns the files of the runs in the outbox.
func (m *machine) waiting() []string {
	return testenv.Must(filepath.Glob(filepath.Join(m.outbox, "*", "*.json*")))(m.t)
}

// expectStored compares the hub's runs, each as its status and number of tests, in sorted order.
func (m *machine) expectStored(want ...string) {
	m.t.Helper()
	stored := testenv.Must(m.hub.Store.RunsAfter(m.t.Context(), "shop", ""))(m.t)
	var got []string
	for _, sealed := range stored {
		record := testenv.Must(sealed.Open())(m.t)
		got = append(got, fmt.Sprint(record.Status, " ", len(record.Details.Tests)))
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		m.t.Errorf("the hub has %q, want %q", got, want)
	}
}

// expectUnsent checks, twice over, that sending fails and names every waiting file and the reason.
func (m *machine) expectUnsent(job *remote.Store, count int, reason string) {
	m.t.Helper()
	for range 2 {
		_, err := job.Send(m.t.Context())
		unsent, _ := errors.AsType[remote.UnsentError](err)
		if len(unsent) != count || !strings.Contains(unsent.Error(), reason) {
			m.t.Fatalf("got %v, want %d unsent with %q", err, count, reason)
		}
		for _, file := range m.waiting() {
			if !strings.Contains(unsent.Error(), file) {
				m.t.Errorf("%s is not named in %v", file, err)
			}
		}
	}
}

func (m *machine) expectFailing(job *remote.Store, want bool) {
	m.t.Helper()
	past := testenv.Must(job.Past(m.t.Context(), historytest.Suite, "main"))(m.t)
	if past.History.IsFailing("main") != want {
		m.t.Errorf("the line is failing: %v, want %v", !want, want)
	}
}

// newRecord names its tests at random, so that 1000 of them stay large when they are zipped.
func newRecord(status history.Status, tests int) history.Record {
	record := historytest.FullRun(0, "main", status)
	record.StartedAt = time.Now()
	for range tests {
		record.Details.Tests = append(record.Details.Tests, reports.Test{ID: rand.Text(), File: "a_test.go"})
	}
	return record
}

func sealAll(t *testing.T, records ...history.Record) []history.Sealed {
	sealed := make([]history.Sealed, len(records))
	for i, record := range records {
		sealed[i] = testenv.Must(history.Seal(record))(t)
	}
	return sealed
}
