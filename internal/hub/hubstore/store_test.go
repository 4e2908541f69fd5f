package hubstore_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/hub"
	"github.com/cisave/cisave/internal/hub/hubstore"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/testenv"
)

func TestMigrationsAreWholeOrNothingAndANewerFormatIsRefused(t *testing.T) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		ctx := t.Context()
		var starts sync.WaitGroup
		for range 4 {
			starts.Go(func() {
				if store, err := hubstore.Open(ctx, database); err != nil {
					t.Errorf("of hubs that start at once: %v", err)
				} else {
					store.Close()
				}
			})
		}
		starts.Wait()
		if _, err := hubstore.OpenNext(ctx, database, "DELETE FROM tokens; ALTER TABLE tokens ADD note TEXT; SELECT * FROM absent"); err == nil {
			t.Error("a broken migration passed")
		}
		store := testenv.Must(hubstore.Open(ctx, database))(t)
		secret := testenv.Must(store.CreateToken(ctx, "p", hubstore.Write, "ci"))(t)
		store.Close()

		store = testenv.Must(hubstore.OpenNext(ctx, database, "ALTER TABLE tokens ADD note TEXT"))(t)
		defer store.Close()
		if token := testenv.Must(store.TokenOf(ctx, secret))(t); token.Project != "p" || token.Access != hubstore.Write {
			t.Errorf("after a migration, the token is %+v", token)
		}
		if stored, want := testenv.Must(store.TokenColumns(ctx))(t), fmt.Sprintf("%xpwriteci", sha256.Sum256([]byte(secret))); !slices.Equal(stored, []string{want}) {
			t.Errorf("of the token, %q is stored, want only its hash", stored)
		}
		_, err := hubstore.Open(ctx, database)
		if err == nil || !strings.Contains(err.Error(), "format version 3, and this release reads up to 2") {
			t.Errorf("got %v", err)
		}
	})
}

func TestAQuietLineKeepsItsFailureInThePast(t *testing.T) {
	if testing.Short() {
		t.Skip("stores thousands of runs")
	}
	hubtest.OnEach(t, func(t *testing.T, database string) {
		store := hubtest.Start(t, database).Store
		var failure string
		for i := range 5002 {
			run := history.Run{Subject: history.Subject{Suite: history.Suite{ID: "s"}, Line: "main"}, StartedAt: time.Unix(int64(i), 0), Status: history.Passed, Action: infer.Run}
			sealed := history.Sealed{ID: fmt.Sprint(i), Run: []byte("{}"), Details: []byte("-")}
			if i == 0 {
				run.Line, run.Status, failure = "quiet", history.Failed, sealed.ID
			}
			testenv.Must(store.AddRun(t.Context(), "p", sealed, run, history.Brief{Files: []byte("-")}))(t)
		}
		for line, want := range map[string]bool{"quiet": true, "main": false} {
			past := testenv.Must(store.Past(t.Context(), "p", "s", line))(t)
			if got := slices.ContainsFunc(past, func(b history.Brief) bool { return b.ID == failure }); got != want || len(past) > 5001 {
				t.Errorf("%s has %d runs; with the failure: %v", line, len(past), got)
			}
		}
	})
}

func TestTheNearestEnvironmentSavesMostAndHasOnlyProvidersThatPassed(t *testing.T) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		ctx, store, seconds := t.Context(), hubtest.Start(t, database).Store, map[rune]float64{'a': 1, 'b': 2, 'c': 10, 'x': 100, 's': 100}
		describe := func(name rune) hub.Description { return hub.Description{Components: []hub.Built{{Name: string(name)}}} }
		report := func(project string, name rune, outcome hub.Outcome) {
			testenv.Check(t, store.AddResult(ctx, hub.Result{Description: describe(name), Outcome: outcome, Project: project, At: time.Now()}))
		}
		for _, names := range []string{"a", "ab", "c", "xabc", "abcs"} {
			e := hub.Environment{Project: "p"}
			for _, name := range names {
				testenv.Must(store.AddLayer(ctx, "p", string(name), strings.NewReader("")))(t)
				report("p", name, hub.Passed)
				e.Layers = append(e.Layers, hub.Layer{Fingerprint: describe(name).Fingerprint(), Digest: string(name), BuildSeconds: seconds[name]})
			}
			testenv.Check(t, store.AddEnvironment(ctx, e))
		}
		expect := func(want string, projects ...string) {
			t.Helper()
			var fingerprints []string
			for _, name := range "abcs" {
				fingerprints = append(fingerprints, describe(name).Fingerprint())
			}
			got := ""
			for _, layer := range testenv.Must(store.Reusable(ctx, projects, fingerprints))(t).Nearest.Layers {
				got += layer.Digest
			}
			if got != want {
				t.Errorf("for %v got %q, want %q", projects, got, want)
			}
		}
		expect("c", "p")
		expect("", "q")
		report("q", 'c', hub.TestsFailed)
		expect("c", "p")
		expect("ab", "p", "q")
	})
}
