package remote_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/testenv"
)

func onTraces(fault filter) filter {
	return func(w http.ResponseWriter, r *http.Request) bool {
		return strings.Contains(r.URL.Path, "/trace") && fault(w, r)
	}
}

func (m *machine) waitingTraces() []string {
	return testenv.Must(filepath.Glob(filepath.Join(m.outbox, "*", "*.trace")))(m.t)
}

func TestATraceThatDoesNotGetThroughNeverHoldsUpItsRun(t *testing.T) {
	for name, fault := range map[string]filter{
		"the connection breaks": hangUp,
		"it is too large":       answer(http.StatusRequestEntityTooLarge, "too large"),
		"there is no route":     answer(http.StatusNotFound, "404 page not found"),
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, hubtest.SQLite(t))
			m.setProxy(onTraces(fault))
			receipt := testenv.Must(m.writer().Add(t.Context(), historytest.Traced(0, "main")))(t)
			notes := strings.Join(receipt.Notes, "\n")
			if receipt.Delivery != history.Added || !strings.Contains(notes, "without its trace") {
				t.Errorf("got %+v", receipt)
			}
			m.expectStored("passed 0")
			if len(m.waiting())+len(m.waitingTraces()) > 0 {
				t.Error("the outbox is not empty")
			}
		})
	}
}

func TestAHubThatKnowsNoTracesIsSentNone(t *testing.T) {
	m := newMachine(t, hubtest.SQLite(t))
	records := []history.Record{historytest.Traced(0, "main")}
	acknowledge := answer(http.StatusOK, `{"id": "`+sealAll(t, records...)[0].ID+`", "new": true}`)
	m.setProxy(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodPost {
			return acknowledge(w, r)
		}
		http.NotFound(w, r)
		return true
	})
	job := m.writer()
	receipt := testenv.Must(job.Add(t.Context(), records[0]))(t)
	if receipt.Delivery != history.Added || len(receipt.Notes) > 0 {
		t.Errorf("got %+v", receipt)
	}
	historytest.ExpectTraces(t, job.Trace, records)
}

func TestATraceWaitsWithItsRun(t *testing.T) {
	m := newMachine(t, hubtest.SQLite(t))
	records := []history.Record{historytest.Traced(0, "main"), historytest.Traced(1, "main")}
	job := m.writer()
	m.leave(job, records[0])
	testenv.Check(t, os.WriteFile(m.waitingTraces()[0], []byte("damaged"), 0o600))
	m.leave(job, records[1])

	testenv.Must(m.writer().Send(t.Context()))(t)
	m.expectStored("passed 0", "passed 0")
	historytest.ExpectTraces(t, job.Trace, records, 1)
	if left := m.waitingTraces(); len(left) > 0 {
		t.Errorf("%q are left", left)
	}
}

func TestAReadersTraceNeverReachesTheHub(t *testing.T) {
	m := newMachine(t, hubtest.SQLite(t))
	records := []history.Record{historytest.Traced(0, "main")}
	reader := m.job(m.hub.Token("shop", store.Read))
	m.leave(reader, records...)
	m.expectUnsent(m.writer(), 1, "could write")
	testenv.Must(reader.Past(t.Context(), historytest.Suite, "main"))(t)

	historytest.ExpectTraces(t, reader.Trace, records)
	if left := m.waitingTraces(); len(left) > 0 {
		t.Errorf("%q are left", left)
	}
}

func TestATraceLeavesTheOutboxOnceItsRunHas(t *testing.T) {
	m := newMachine(t, hubtest.SQLite(t))
	job := m.writer()
	m.leave(job, historytest.Traced(0, "main"))
	testenv.Check(t, os.Remove(m.waiting()[0]))
	m.leave(job, historytest.Traced(1, "main"))
	if left := m.waitingTraces(); len(left) != 1 {
		t.Errorf("%q wait", left)
	}
}

func TestAFetchedTraceIsCheckedAndCached(t *testing.T) {
	m := newMachine(t, hubtest.SQLite(t))
	records := []history.Record{historytest.Traced(0, "main")}
	job := m.writer()
	m.add(job, records[0])

	m.setProxy(answer(http.StatusOK, "another trace"))
	_, err := job.Trace(t.Context(), history.TraceID(records[0].Trace))
	if err == nil || errors.Is(err, history.ErrNoTrace) {
		t.Errorf("an altered trace gives %v", err)
	}
	for _, proxy := range []filter{passAll, hangUp} {
		m.setProxy(proxy)
		historytest.ExpectTraces(t, job.Trace, records, 0)
	}
}
