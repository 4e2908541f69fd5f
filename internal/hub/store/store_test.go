package store_test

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
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/testenv"
)

func TestMigrationsAreWholeOrNothingAndANewerFormatIsRefused(t *testing.T) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		ctx := t.Context()
		var starts sync.WaitGroup
		for range 4 {
			starts.Go(func() {
				if opened, err := store.Open(ctx, database); err != nil {
					t.Errorf("of hubs that start at once: %v", err)
				} else {
					opened.Close()
				}
			})
		}
		starts.Wait()
		if _, err := store.OpenNext(ctx, database, "DELETE FROM tokens; ALTER TABLE tokens ADD note TEXT; SELECT * FROM absent"); err == nil {
			t.Error("a broken migration passed")
		}
		opened := testenv.Must(store.Open(ctx, database))(t)
		secret := testenv.Must(opened.CreateToken(ctx, "p", store.Write, "ci"))(t)
		opened.Close()

		opened = testenv.Must(store.OpenNext(ctx, database, "ALTER TABLE tokens ADD note TEXT"))(t)
		defer opened.Close()
		if token := testenv.Must(opened.TokenOf(ctx, secret))(t); token.Project != "p" || token.Access != store.Write {
			t.Errorf("after a migration, the token is %+v", token)
		}
		if stored, want := testenv.Must(opened.TokenColumns(ctx))(t), fmt.Sprintf("%xpwriteci", sha256.Sum256([]byte(secret))); !slices.Equal(stored, []string{want}) {
			t.Errorf("of the token, %q is stored, want only its hash", stored)
		}
		_, err := store.Open(ctx, database)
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
		opened := hubtest.Start(t, database).Store
		var failure string
		for i := range 5002 {
			run := history.Run{Subject: history.Subject{Suite: history.Suite{ID: "s"}, Line: "main"}, StartedAt: time.Unix(int64(i), 0), Status: history.Passed, Action: infer.Run}
			sealed := history.Sealed{ID: fmt.Sprint(i), Run: []byte("{}"), Details: []byte("-")}
			if i == 0 {
				run.Line = "quiet"
				run.Status = history.Failed
				failure = sealed.ID
			}
			testenv.Must(opened.AddRun(t.Context(), "p", sealed, run, history.Brief{Files: []byte("-")}))(t)
		}
		for line, want := range map[string]bool{"quiet": true, "main": false} {
			past := testenv.Must(opened.Past(t.Context(), "p", "s", line))(t)
			if got := slices.ContainsFunc(past, func(b history.Brief) bool { return b.ID == failure }); got != want || len(past) > 5001 {
				t.Errorf("%s has %d runs; with the failure: %v", line, len(past), got)
			}
		}
	})
}

func TestTheNearestEnvironmentSavesMostAndHasOnlyProvidersThatPassed(t *testing.T) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		ctx := t.Context()
		opened := hubtest.Start(t, database).Store
		seconds := map[rune]float64{'a': 1, 'b': 2, 'c': 10, 'x': 100, 's': 100}
		describe := func(name rune) hub.Description { return hub.Description{Components: []hub.Built{{Name: string(name)}}} }
		report := func(project string, name rune, outcome hub.Outcome) {
			testenv.Check(t, opened.AddResult(ctx, hub.Result{Description: describe(name), Outcome: outcome, Project: project, At: time.Now()}))
		}
		for _, names := range []string{"a", "ab", "c", "xabc", "abcs"} {
			e := hub.Environment{Project: "p"}
			for _, name := range names {
				testenv.Must(opened.AddLayer(ctx, "p", string(name), strings.NewReader("")))(t)
				report("p", name, hub.Passed)
				e.Layers = append(e.Layers, hub.Layer{Fingerprint: describe(name).Fingerprint(), Digest: string(name), BuildSeconds: seconds[name]})
			}
			testenv.Check(t, opened.AddEnvironment(ctx, e))
		}
		expect := func(want string, projects ...string) {
			t.Helper()
			var fingerprints []string
			for _, name := range "abcs" {
				fingerprints = append(fingerprints, describe(name).Fingerprint())
			}
			got := ""
			for _, layer := range testenv.Must(opened.Reusable(ctx, projects, fingerprints))(t).Nearest.Layers {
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
