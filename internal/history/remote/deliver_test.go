package remote_test

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/testenv"
)

func TestARunTooLargeForTheWayGoesWithoutItsTests(t *testing.T) {
	for name, fault := range map[string]filter{
		"a page with 413":     answer(http.StatusRequestEntityTooLarge, "<html>"),
		"JSON with 413":       answer(http.StatusRequestEntityTooLarge, `{"error": "too large"}`),
		"a bad gateway":       answer(http.StatusBadGateway, "<html>"),
		"a closed connection": hangUp,
		"no answer":           hang,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, hubtest.SQLite(t))
			if name == "no answer" {
				if testing.Short() {
					t.Skip("waits for the client to give up")
				}
				m.timeout = "8s"
			}
			job := m.writer()
			var notes []string
			job.Note = func(message string) { notes = append(notes, message) }
			m.leave(job, newRecord(history.Passed, 1), newRecord(history.Failed, 1000))
			m.setProxy(onLargeBodies(fault))
			m.expectFailing(job, true)
			m.expectStored("failed 0", "passed 1")

			receipt := testenv.Must(job.Add(t.Context(), newRecord(history.Passed, 1000)))(t)
			if len(receipt.Notes) != 1 || !strings.Contains(receipt.Notes[0], "without its tests") {
				t.Errorf("adding gives %+v", receipt)
			}
			records := sealAll(t, newRecord(history.Cancelled, 1000), newRecord(history.Cancelled, 2))
			testenv.Must(job.Upload(t.Context(), records, nil))(t)
			m.expectStored("cancelled 0", "cancelled 2", "failed 0", "passed 0", "passed 1")
			if len(m.waiting()) != 0 || len(notes) != 2 || !strings.Contains(notes[0], "without its tests") {
				t.Errorf("%v wait, and it says %q", m.waiting(), notes)
			}
		})
	}
}

func TestARunThatNeverGetsThroughHoldsUpNothing(t *testing.T) {
	m := newMachine(t, hubtest.SQLite(t))
	job := m.writer()
	stuck := newRecord(history.Failed, 0)
	stuck.Suite.Label = strings.Repeat("long", 2000)
	manyFailures := newRecord(history.Failed, 0)
	manyFailures.Line = "topic"
	manyFailures.Results.Failing = slices.Repeat([]string{"a_test.go"}, 2000)
	m.leave(job, stuck, manyFailures)
	m.setProxy(onLargeBodies(answer(http.StatusRequestEntityTooLarge, "<html>")))
	m.expectUnsent(job, 1, "413")
	m.expectStored("failed 0")
	m.expectFailing(job, true)

	added, err := job.Upload(t.Context(), sealAll(t, stuck, newRecord(history.Passed, 1)), nil)
	if added != 1 || err == nil || !strings.Contains(err.Error(), "runs not added: 1") {
		t.Errorf("uploading adds %d, and gives %v", added, err)
	}
	m.expectFailing(job, false)
}

func TestAPassingFaultCostsNoTests(t *testing.T) {
	m := newMachine(t, hubtest.SQLite(t))
	var requests atomic.Int64
	m.setProxy(func(w http.ResponseWriter, request *http.Request) bool {
		return requests.Add(1) == 1 && hangUp(w, request)
	})
	m.add(m.writer(), newRecord(history.Passed, 1000))
	m.expectStored("passed 1000")
}

func TestAJobThatMayNotWriteKeepsNothing(t *testing.T) {
	m := newMachine(t, hubtest.SQLite(t))
	for _, token := range []string{"", m.hub.Token("shop", store.Read)} {
		m.expectDelivery(m.job(token), newRecord(history.Passed, 1), history.Dropped)
	}
	m.expectStored()
	if waiting := m.waiting(); len(waiting) != 0 {
		t.Errorf("%v wait", waiting)
	}
}
