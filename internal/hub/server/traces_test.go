package server_test

import (
	"context"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/testenv"
)

func TestARunTakesOnlyItsOwnTrace(t *testing.T) {
	record := historytest.Traced(0, "main")
	sealed := testenv.Must(history.Seal(record))(t)
	put := "PUT /runs/" + sealed.ID + "/trace"
	get := "GET /traces/" + history.TraceID(record.Trace)
	trace := string(record.Trace)

	hubtest.OnEach(t, func(t *testing.T, database string) {
		h := hubtest.Start(t, database)
		writer := newWriter(t, h)
		writer.expect(put, trace, 404, "no such run")
		writer.expect("PUT /runs/%00/trace", trace, 404, "no such run")
		writer.expect("GET /traces/%00", "", 404, "no such trace")

		writer.expect("POST /runs", asJSON(t, sealed), 200, `"wants_trace":true`)
		writer.expect(put, "another", 422, "not the trace")
		writer.expect(get, "", 404, "no such trace")
		writer.expect(put, trace, 200, `"new":true`)
		writer.expect(put, trace, 200, `"new":false`)
		writer.expect(put, "another", 422, "not the trace")
		writer.expect("POST /runs", asJSON(t, sealed), 200, `"new":false}`)
		writer.expect(get, "", 200, trace)

		stranger := caller{t: t, url: writer.url, token: h.Token("other", store.Write)}
		stranger.expect(put, trace, 404, "no such run")
		stranger.expect(get, "", 404, "no such trace")
	})
}

func TestTracesGoWhenNewerOnesComeAndWithTheirRuns(t *testing.T) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		h := hubtest.Start(t, database)
		writer := newWriter(t, h)
		var records []history.Record
		var uploads errgroup.Group
		for day := range 8 {
			record := historytest.Traced(day, "main")
			records = append(records, record)
			sealed := testenv.Must(history.Seal(record))(t)
			writer.expect("POST /runs", asJSON(t, sealed), 200, sealed.ID)
			run := testenv.Must(sealed.DecodeRun())(t)
			uploads.Go(func() error {
				_, err := h.Store.AddTrace(t.Context(), "p", run, record.Trace)
				return err
			})
		}
		testenv.Check(t, uploads.Wait())

		read := func(ctx context.Context, id string) ([]byte, error) { return h.Store.Trace(ctx, "p", id) }
		historytest.ExpectTraces(t, read, records, 3, 4, 5, 6, 7)
		testenv.Must(h.Store.Prune(t.Context(), "p", historytest.Day(6)))(t)
		historytest.ExpectTraces(t, read, records, 6, 7)
	})
}
