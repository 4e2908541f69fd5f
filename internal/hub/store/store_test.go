package store_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/testenv"
)

func openAndClose(t *testing.T, database string) error {
	opened, err := store.Open(t.Context(), database)
	if err != nil {
		return err
	}
	opened.Close()
	return nil
}

func TestMigrationsAreWholeOrNothingAndANewerFormatIsRefused(t *testing.T) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		ctx := t.Context()
		var starts errgroup.Group
		for range 4 {
			starts.Go(func() error { return openAndClose(t, database) })
		}
		if err := starts.Wait(); err != nil {
			t.Errorf("of hubs that start at once: %v", err)
		}

		const broken = "DELETE FROM tokens; ALTER TABLE tokens ADD note TEXT; SELECT * FROM absent"
		if _, err := store.OpenNext(ctx, database, broken); err == nil {
			t.Error("a broken migration passed")
		}
		opened := testenv.Must(store.Open(ctx, database))(t)
		secret := testenv.Must(opened.CreateToken(ctx, "p", store.Write, "ci"))(t)
		opened.Close()

		opened = testenv.Must(store.OpenNext(ctx, database, "ALTER TABLE tokens ADD note TEXT"))(t)
		defer opened.Close()
		token := testenv.Must(opened.TokenOf(ctx, secret))(t)
		if token.Project != "p" || token.Access != store.Write {
			t.Errorf("after a migration, the token is %+v", token)
		}
		stored := testenv.Must(opened.TokenColumns(ctx))(t)
		want := fmt.Sprintf("%xpwriteci", sha256.Sum256([]byte(secret)))
		if !slices.Equal(stored, []string{want}) {
			t.Errorf("of the token, %q is stored, want only its hash", stored)
		}

		err := openAndClose(t, database)
		if err == nil || !strings.Contains(err.Error(), "format version 4, and this release reads up to 3") {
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
		add := func(id string, record history.Record) {
			sealed := history.Sealed{ID: id, Run: []byte("{}"), Details: []byte("-")}
			testenv.Must(opened.AddRun(t.Context(), "p", sealed, record.Run, history.Brief{Files: []byte("-")}))(t)
		}
		add("failure", historytest.FullRun(0, "quiet", history.Failed))
		for day := 1; day <= 5001; day++ {
			add(fmt.Sprint(day), historytest.FullRun(day, "main", history.Passed))
		}

		for line, want := range map[string]bool{"quiet": true, "main": false} {
			past := testenv.Must(opened.PastRuns(t.Context(), "p", historytest.Suite.ID, line))(t)
			hasFailure := slices.ContainsFunc(past, func(brief history.Brief) bool { return brief.ID == "failure" })
			if hasFailure != want || len(past) > 5001 {
				t.Errorf("%s has %d runs; with the failure: %v", line, len(past), hasFailure)
			}
		}
	})
}

// letterComponents stores components whose names are single letters. A string of letters is a list of them.
type letterComponents struct {
	t     *testing.T
	store *store.Store
}

func describe(name rune) api.Description {
	return api.Description{Components: []api.Built{{Name: string(name)}}}
}

func (c letterComponents) addResult(project string, name rune, outcome api.Outcome) {
	result := api.Result{Description: describe(name), Outcome: outcome, Project: project, At: time.Now()}
	testenv.Check(c.t, c.store.AddResult(c.t.Context(), result))
}

// addEnvironment gives the project p an environment of components that passed. A layer's digest is its letter.
func (c letterComponents) addEnvironment(names string, buildSeconds map[rune]float64) {
	environment := api.Environment{Project: "p"}
	for _, name := range names {
		layer := api.Layer{
			Fingerprint:  describe(name).Fingerprint(),
			Digest:       string(name),
			BuildSeconds: buildSeconds[name],
		}
		testenv.Must(c.store.AddLayer(c.t.Context(), "p", layer.Digest, strings.NewReader("")))(c.t)
		c.addResult("p", name, api.Passed)
		environment.Layers = append(environment.Layers, layer)
	}
	testenv.Check(c.t, c.store.AddEnvironment(c.t.Context(), environment))
}

// expectNearest checks the environment that some projects offer for building s on a, b and c.
func (c letterComponents) expectNearest(want string, projects ...string) {
	c.t.Helper()
	var fingerprints []string
	for _, name := range "abcs" {
		fingerprints = append(fingerprints, describe(name).Fingerprint())
	}
	reusable := testenv.Must(c.store.Reusable(c.t.Context(), projects, fingerprints))(c.t)
	got := ""
	for _, layer := range reusable.Nearest.Layers {
		got += layer.Digest
	}
	if got != want {
		c.t.Errorf("for %v got %q, want %q", projects, got, want)
	}
}

func TestTheNearestEnvironmentSavesMostAndHasOnlyProvidersThatPassed(t *testing.T) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		components := letterComponents{t: t, store: hubtest.Start(t, database).Store}
		buildSeconds := map[rune]float64{'a': 1, 'b': 2, 'c': 10, 'x': 100, 's': 100}
		for _, names := range []string{"a", "ab", "c", "xabc", "abcs"} {
			components.addEnvironment(names, buildSeconds)
		}
		components.expectNearest("c", "p")
		components.expectNearest("", "q")

		components.addResult("q", 'c', api.TestsFailed)
		components.expectNearest("c", "p")
		components.expectNearest("ab", "p", "q")
	})
}
