package remote_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/testenv"
)

func TestANewTokenSendsWhatAnEarlierWriterLeft(t *testing.T) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		m := newMachine(t, database)
		revoked := m.hub.Token("shop", store.Write)
		m.leave(m.job(revoked), newRecord(history.Passed, 1))
		m.leave(m.writer(), newRecord(history.Failed, 2))
		testenv.Check(t, m.hub.Store.Revoke(t.Context(), api.TokenID(revoked)))

		// The address is spelled differently too.
		job := m.jobAt(m.hub.URL+"/projects/shop", m.hub.Token("shop", store.Write))
		sent := testenv.Must(job.Send(t.Context()))(t)
		if sent != 2 || len(m.waiting()) != 0 {
			t.Errorf("%d were sent, and %v wait", sent, m.waiting())
		}
		m.expectStored("failed 2", "passed 1")
	})
}

func TestOfARevokedTokenOnlyAFailuresVerdictIsSent(t *testing.T) {
	m := newMachine(t, hubtest.SQLite(t))
	revoked := m.hub.Token("shop", store.Write)
	testenv.Check(t, m.hub.Store.Revoke(t.Context(), api.TokenID(revoked)))
	m.leave(m.job(revoked), newRecord(history.Passed, 1), newRecord(history.Failed, 2))
	m.expectUnsent(m.writer(), 1, "had been revoked")
	m.expectStored("failed 0")
}

func TestRunsOfJobsThatMayNotWriteAreNeverSentButTheirFailuresCount(t *testing.T) {
	for _, who := range []string{"a reader", "a guess", "another project"} {
		t.Run(who, func(t *testing.T) {
			m := newMachine(t, hubtest.SQLite(t))
			tokens := map[string]string{
				"a reader":        m.hub.Token("shop", store.Read),
				"a guess":         "cisave_GUESS",
				"another project": m.hub.Token("other", store.Write),
			}
			outsider := m.jobAt(m.proxy.URL+"/projects/shop", tokens[who])
			m.leave(outsider, newRecord(history.Failed, 1), newRecord(history.Passed, 1))
			job := m.writer()
			m.expectUnsent(job, 2, "could write to this project")
			m.expectFailing(job, true)
			m.expectStored()

			m.add(job, newRecord(history.Passed, 1))
			m.expectFailing(job, false)
		})
	}
}

func TestRunsForAnotherProjectOrHubAreLeftAlone(t *testing.T) {
	m := newMachine(t, hubtest.SQLite(t))
	m.leave(m.job(m.hub.Token("other", store.Write)), newRecord(history.Failed, 1))
	second := newMachine(t, hubtest.SQLite(t))
	second.outbox = m.outbox
	second.leave(second.writer(), newRecord(history.Failed, 1))

	job := m.writer()
	var notes []string
	job.Note = func(message string) { notes = append(notes, message) }
	sent := testenv.Must(job.Send(t.Context()))(t)
	if sent != 0 || len(notes) != 2 || len(m.waiting()) != 2 {
		t.Errorf("%d were sent, %v wait, and it says %q", sent, m.waiting(), notes)
	}
	m.expectFailing(job, false)
}

func TestAFolderOfAnotherVersionIsReportedToOtherTokens(t *testing.T) {
	m := newMachine(t, hubtest.SQLite(t))
	old := m.writer()
	m.leave(old, newRecord(history.Failed, 1))
	file := m.waiting()[0]
	origin := filepath.Join(filepath.Dir(file), "origin")
	testenv.Check(t, os.WriteFile(origin, []byte(`{"format_version": 3}`), 0o600))
	m.expectUnsent(m.writer(), 1, "upgrade cisave")

	// This is how a folder of version 1 looks after a refusal.
	testenv.Check(t, os.Remove(origin))
	testenv.Check(t, os.Rename(file, file+".refused"))
	m.expectUnsent(m.writer(), 1, "does not say which token")
	m.expectFailing(m.writer(), true)
	testenv.Must(old.Send(t.Context()))(t)
	m.expectStored("failed 1")
}

func TestAHubThatCannotNameATokensRightsNeedsAnUpgrade(t *testing.T) {
	m := newMachine(t, hubtest.SQLite(t))
	m.leave(m.writer(), newRecord(history.Failed, 1))
	m.setProxy(func(w http.ResponseWriter, request *http.Request) bool {
		notFound := answer(http.StatusNotFound, "404 page not found")
		return strings.Contains(request.URL.Path, "/tokens/") && notFound(w, request)
	})
	m.expectUnsent(m.writer(), 1, "upgrade cisave-hub")
	m.expectFailing(m.writer(), true)
}

func TestOnlyTheHubsOwnRefusalOfAReaderDropsARun(t *testing.T) {
	m := newMachine(t, hubtest.SQLite(t))
	writer := m.writer()
	m.setProxy(answer(http.StatusForbidden, `{"error": "blocked by policy"}`))
	m.expectDelivery(writer, newRecord(history.Failed, 1), history.Queued)
	m.expectUnsent(writer, 1, "blocked by policy")

	reader := m.job(m.hub.Token("shop", store.Read))
	m.leave(reader, newRecord(history.Passed, 1))
	m.expectUnsent(reader, 1, api.OnlyReads)
	m.expectFailing(reader, true)
	testenv.Must(writer.Send(t.Context()))(t)
	m.expectStored("failed 1")
}

func TestADamagedRunIsReportedAndMeansDoubtUntilTheSuitePasses(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"cut short": func(text []byte) []byte { return text[:len(text)/2] },
		"altered": func(text []byte) []byte {
			var sealed history.Sealed
			testenv.Check(t, json.Unmarshal(text, &sealed))
			sealed.Run = bytes.Replace(sealed.Run, []byte("failed"), []byte("passed"), 1)
			return testenv.Must(json.Marshal(sealed))(t)
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, hubtest.SQLite(t))
			job := m.writer()
			earlierPass := newRecord(history.Passed, 2)
			earlierPass.StartedAt = earlierPass.StartedAt.Add(-time.Hour)
			m.leave(job, newRecord(history.Failed, 1))
			file := m.waiting()[0]
			testenv.Check(t, os.WriteFile(file, damage(testenv.Must(os.ReadFile(file))(t)), 0o600))
			m.leave(job, earlierPass)

			m.expectUnsent(job, 1, "damaged")
			m.expectStored("passed 2")
			_, err := job.Past(t.Context(), historytest.Suite, "main")
			if err == nil || !strings.Contains(err.Error(), file) {
				t.Errorf("deciding gives %v", err)
			}
			m.add(job, newRecord(history.Passed, 1))
			m.expectFailing(job, false)
		})
	}
}
