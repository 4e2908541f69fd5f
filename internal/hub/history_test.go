package hub_test

import (
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/hub"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/runner/reports"
	"github.com/cisave/cisave/internal/testenv"
)

var suite = history.Suite{ID: "s", Label: "unit"}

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

// runner is a machine with one outbox, which reaches a hub through a proxy.
type runner struct {
	t      *testing.T
	hub    hubtest.Hub
	proxy  *httptest.Server
	filter atomic.Pointer[filter]
	outbox string
}

func newRunner(t *testing.T, database string) *runner {
	r := &runner{t: t, hub: hubtest.Start(t, database), outbox: t.TempDir()}
	r.setProxy(passAll)
	behind := httputil.NewSingleHostReverseProxy(testenv.Must(url.Parse(r.hub.URL))(t))
	r.proxy = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		handle := *r.filter.Load()
		if !handle(w, request) {
			behind.ServeHTTP(w, request)
		}
	}))
	t.Cleanup(r.proxy.Close)
	return r
}

func (r *runner) setProxy(f filter) { r.filter.Store(&f) }

func (r *runner) job(token string) *hub.History { return connect(r.t, r.proxy.URL, token, r.outbox) }

func (r *runner) writer() *hub.History { return r.job(r.hub.Token("shop", store.Write)) }

// leave records runs while the hub is down.
func (r *runner) leave(job *hub.History, records ...history.Record) {
	r.t.Helper()
	r.setProxy(hangUp)
	defer r.setProxy(passAll)
	for _, record := range records {
		delivery, err := job.Add(r.t.Context(), record)
		if delivery != hub.Kept {
			r.t.Fatalf("the run is not kept: %v", err)
		}
	}
}

func (r *runner) waiting() []string {
	return testenv.Must(filepath.Glob(filepath.Join(r.outbox, "*", "*.json*")))(r.t)
}

// expectStored compares the hub's runs, each as its status and number of tests, in sorted order.
func (r *runner) expectStored(want ...string) {
	r.t.Helper()
	store := testenv.Must(r.hub.Store.Runs(r.t.Context(), "shop", ""))(r.t)
	var got []string
	for _, sealed := range store {
		run, _, err := sealed.Open()
		testenv.Check(r.t, err)
		unzipped := testenv.Must(gzip.NewReader(bytes.NewReader(sealed.Details)))(r.t)
		var details history.Details
		testenv.Check(r.t, json.NewDecoder(unzipped).Decode(&details))
		got = append(got, fmt.Sprint(run.Status, " ", len(details.Tests)))
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		r.t.Errorf("the hub has %q, want %q", got, want)
	}
}

// expectUnsent checks, twice over, that sending fails and names every waiting file and the reason.
func (r *runner) expectUnsent(job *hub.History, count int, reason string) {
	r.t.Helper()
	for range 2 {
		_, err := job.Send(r.t.Context())
		unsent, _ := errors.AsType[hub.UnsentError](err)
		if len(unsent) != count || !strings.Contains(unsent.Error(), reason) {
			r.t.Fatalf("got %v, want %d unsent with %q", err, count, reason)
		}
		for _, file := range r.waiting() {
			if !strings.Contains(unsent.Error(), file) {
				r.t.Errorf("%s is not named in %v", file, err)
			}
		}
	}
}

func (r *runner) expectFailing(job *hub.History, want bool) {
	r.t.Helper()
	past := testenv.Must(job.Past(r.t.Context(), suite, "main"))(r.t)
	if past.History.IsFailing("main") != want {
		r.t.Errorf("the line is failing: %v, want %v", !want, want)
	}
}

// newRecord names its tests at random, so that 1000 of them stay large when they are zipped.
func newRecord(status history.Status, tests int) history.Record {
	subject := history.Subject{Suite: suite, Line: "main", Commit: "c", Tree: "t"}
	record := history.Record{Run: history.Run{Subject: subject, StartedAt: time.Now(), Status: status, Action: infer.Run}}
	for range tests {
		record.Details.Tests = append(record.Details.Tests, reports.Test{ID: rand.Text(), File: "a_test.go"})
	}
	return record
}

func TestANewTokenSendsWhatAnEarlierWriterLeft(t *testing.T) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		r := newRunner(t, database)
		revoked := r.hub.Token("shop", store.Write)
		r.leave(r.job(revoked), newRecord(history.Passed, 1))
		r.leave(r.writer(), newRecord(history.Failed, 2))
		testenv.Check(t, r.hub.Store.Revoke(t.Context(), hub.TokenID(revoked)))

		// The address is spelled differently too.
		job := connect(t, r.hub.URL+"/projects/shop", r.hub.Token("shop", store.Write), r.outbox)
		sent := testenv.Must(job.Send(t.Context()))(t)
		if sent != 2 || len(r.waiting()) != 0 {
			t.Errorf("%d were sent, and %v wait", sent, r.waiting())
		}
		r.expectStored("failed 2", "passed 1")
	})
}

func TestOfARevokedTokenOnlyAFailuresVerdictIsSent(t *testing.T) {
	r := newRunner(t, hubtest.SQLite(t))
	revoked := r.hub.Token("shop", store.Write)
	testenv.Check(t, r.hub.Store.Revoke(t.Context(), hub.TokenID(revoked)))
	r.leave(r.job(revoked), newRecord(history.Passed, 1), newRecord(history.Failed, 2))
	r.expectUnsent(r.writer(), 1, "had been revoked")
	r.expectStored("failed 0")
}

func TestRunsOfJobsThatMayNotWriteAreNeverSentButTheirFailuresCount(t *testing.T) {
	for _, who := range []string{"a reader", "a guess", "another project"} {
		t.Run(who, func(t *testing.T) {
			r := newRunner(t, hubtest.SQLite(t))
			tokens := map[string]string{
				"a reader":        r.hub.Token("shop", store.Read),
				"a guess":         "cisave_GUESS",
				"another project": r.hub.Token("other", store.Write),
			}
			outsider := connect(t, r.proxy.URL+"/projects/shop", tokens[who], r.outbox)
			r.leave(outsider, newRecord(history.Failed, 1), newRecord(history.Passed, 1))
			job := r.writer()
			r.expectUnsent(job, 2, "could write to this project")
			r.expectFailing(job, true)
			r.expectStored()

			testenv.Must(job.Add(t.Context(), newRecord(history.Passed, 1)))(t)
			r.expectFailing(job, false)
		})
	}
}

func TestRunsForAnotherProjectOrHubAreLeftAlone(t *testing.T) {
	r := newRunner(t, hubtest.SQLite(t))
	r.leave(r.job(r.hub.Token("other", store.Write)), newRecord(history.Failed, 1))
	second := newRunner(t, hubtest.SQLite(t))
	second.outbox = r.outbox
	second.leave(second.writer(), newRecord(history.Failed, 1))

	job := r.writer()
	var notes []string
	job.Note = func(message string) { notes = append(notes, message) }
	sent := testenv.Must(job.Send(t.Context()))(t)
	if sent != 0 || len(notes) != 2 || len(r.waiting()) != 2 {
		t.Errorf("%d were sent, %v wait, and it says %q", sent, r.waiting(), notes)
	}
	r.expectFailing(job, false)
}

func TestAFolderOfAnotherVersionIsReportedToOtherTokens(t *testing.T) {
	r := newRunner(t, hubtest.SQLite(t))
	old := r.writer()
	r.leave(old, newRecord(history.Failed, 1))
	file := r.waiting()[0]
	origin := filepath.Join(filepath.Dir(file), "origin")
	testenv.Check(t, os.WriteFile(origin, []byte(`{"format_version": 3}`), 0o600))
	r.expectUnsent(r.writer(), 1, "upgrade cisave")

	// This is how a folder of version 1 looks after a refusal.
	testenv.Check(t, os.Remove(origin))
	testenv.Check(t, os.Rename(file, file+".refused"))
	r.expectUnsent(r.writer(), 1, "does not say which token")
	r.expectFailing(r.writer(), true)
	testenv.Must(old.Send(t.Context()))(t)
	r.expectStored("failed 1")
}

func TestAHubThatCannotNameATokensRightsNeedsAnUpgrade(t *testing.T) {
	r := newRunner(t, hubtest.SQLite(t))
	r.leave(r.writer(), newRecord(history.Failed, 1))
	r.setProxy(func(w http.ResponseWriter, request *http.Request) bool {
		return strings.Contains(request.URL.Path, "/tokens/") && answer(404, "404 page not found")(w, request)
	})
	r.expectUnsent(r.writer(), 1, "upgrade cisave-hub")
	r.expectFailing(r.writer(), true)
}

func TestOnlyTheHubsOwnRefusalOfAReaderDropsARun(t *testing.T) {
	r := newRunner(t, hubtest.SQLite(t))
	writer := r.writer()
	r.setProxy(answer(http.StatusForbidden, `{"error": "blocked by policy"}`))
	delivery, err := writer.Add(t.Context(), newRecord(history.Failed, 1))
	if delivery != hub.Kept {
		t.Errorf("behind a filter, the run is not kept: %v", err)
	}
	r.expectUnsent(writer, 1, "blocked by policy")

	reader := r.job(r.hub.Token("shop", store.Read))
	r.leave(reader, newRecord(history.Passed, 1))
	r.expectUnsent(reader, 1, hub.OnlyReads)
	r.expectFailing(reader, true)
	testenv.Must(writer.Send(t.Context()))(t)
	r.expectStored("failed 1")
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
			r := newRunner(t, hubtest.SQLite(t))
			job := r.writer()
			earlierPass := newRecord(history.Passed, 2)
			earlierPass.StartedAt = earlierPass.StartedAt.Add(-time.Hour)
			r.leave(job, newRecord(history.Failed, 1))
			file := r.waiting()[0]
			testenv.Check(t, os.WriteFile(file, damage(testenv.Must(os.ReadFile(file))(t)), 0o600))
			r.leave(job, earlierPass)

			r.expectUnsent(job, 1, "damaged")
			r.expectStored("passed 2")
			_, err := job.Past(t.Context(), suite, "main")
			if err == nil || !strings.Contains(err.Error(), file) {
				t.Errorf("deciding gives %v", err)
			}
			testenv.Must(job.Add(t.Context(), newRecord(history.Passed, 1)))(t)
			r.expectFailing(job, false)
		})
	}
}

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
			r := newRunner(t, hubtest.SQLite(t))
			job := r.writer()
			if name == "no answer" {
				if testing.Short() {
					t.Skip("waits for the client to give up")
				}
				job.Timeout = 8 * time.Second
			}
			var notes []string
			job.Note = func(message string) { notes = append(notes, message) }
			r.leave(job, newRecord(history.Passed, 1), newRecord(history.Failed, 1000))
			r.setProxy(onLargeBodies(fault))
			r.expectFailing(job, true)
			r.expectStored("failed 0", "passed 1")

			testenv.Must(job.Add(t.Context(), newRecord(history.Passed, 1000)))(t)
			local := testenv.Must(history.Create(t.Context(), t.TempDir()))(t)
			defer local.Close()
			records := []history.Record{newRecord(history.Cancelled, 1000), newRecord(history.Cancelled, 2)}
			testenv.Must(local.AddAll(t.Context(), records))(t)
			testenv.Must(job.Merge(t.Context(), local))(t)
			r.expectStored("cancelled 0", "cancelled 2", "failed 0", "passed 0", "passed 1")
			if len(r.waiting()) != 0 || len(notes) != 3 || !strings.Contains(notes[0], "without its tests") {
				t.Errorf("%v wait, and it says %q", r.waiting(), notes)
			}
		})
	}
}

func TestARunThatNeverGetsThroughHoldsUpNothing(t *testing.T) {
	r := newRunner(t, hubtest.SQLite(t))
	job := r.writer()
	stuck := newRecord(history.Failed, 0)
	stuck.Suite.Label = strings.Repeat("long", 2000)
	manyFailures := newRecord(history.Failed, 0)
	manyFailures.Line = "topic"
	manyFailures.Results.Failing = slices.Repeat([]string{"a_test.go"}, 2000)
	r.leave(job, stuck, manyFailures)
	r.setProxy(onLargeBodies(answer(http.StatusRequestEntityTooLarge, "<html>")))
	r.expectUnsent(job, 1, "413")
	r.expectStored("failed 0")
	r.expectFailing(job, true)

	local := testenv.Must(history.Create(t.Context(), t.TempDir()))(t)
	defer local.Close()
	testenv.Must(local.AddAll(t.Context(), []history.Record{stuck, newRecord(history.Passed, 1)}))(t)
	added, err := job.Merge(t.Context(), local)
	if added != 1 || err == nil || !strings.Contains(err.Error(), "runs not added: 1") {
		t.Errorf("merging adds %d, and gives %v", added, err)
	}
	r.expectFailing(job, false)
}

func TestAPassingFaultCostsNoTests(t *testing.T) {
	r := newRunner(t, hubtest.SQLite(t))
	var requests atomic.Int64
	r.setProxy(func(w http.ResponseWriter, request *http.Request) bool {
		return requests.Add(1) == 1 && hangUp(w, request)
	})
	testenv.Must(r.writer().Add(t.Context(), newRecord(history.Passed, 1000)))(t)
	r.expectStored("passed 1000")
}
