package compatibility

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/cisave/cisave/internal/cli/clitest"
	"github.com/cisave/cisave/internal/component/coverage"
	"github.com/cisave/cisave/internal/component/layers"
	"github.com/cisave/cisave/internal/history"
	"github.com/cisave/cisave/internal/history/historytest"
	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/client"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/users"
	"github.com/cisave/cisave/internal/testenv"
)

// hubTokens are the secrets of a frozen hub. Writer and Reader are of the project shop, and Provider is of money.
type hubTokens struct{ Writer, Reader, Provider string }

// frozenHub is today's server on a copy of a frozen database.
type frozenHub struct {
	hubtest.Hub
	database string
	tokens   hubTokens
}

func startSQLiteHub(t *testing.T) frozenHub {
	database := frozen(t, "hub-sqlite.db")
	tokens := clitest.Decode[hubTokens](t, readFrozen(t, "hub-sqlite-tokens.json"))
	return frozenHub{Hub: hubtest.Start(t, database), database: database, tokens: tokens}
}

// startPostgresHub loads the dump into the empty schema that the database's URL names.
func startPostgresHub(t *testing.T, database string) frozenHub {
	connection := testenv.Must(pgx.Connect(t.Context(), database))(t)
	testenv.Must(connection.Exec(t.Context(), readFrozen(t, "hub-postgres.sql")))(t)
	testenv.Check(t, connection.Close(t.Context()))
	tokens := clitest.Decode[hubTokens](t, readFrozen(t, "hub-postgres-tokens.json"))
	return frozenHub{Hub: hubtest.Start(t, database), database: database, tokens: tokens}
}

func onEachHub(t *testing.T, test func(t *testing.T, h frozenHub)) {
	hubtest.OnEach(t, func(t *testing.T, database string) {
		if strings.Contains(database, "://") {
			test(t, startPostgresHub(t, database))
		} else {
			test(t, startSQLiteHub(t))
		}
	})
}

// job returns cisave, set up to use the hub with a token.
func (h frozenHub) job(t *testing.T, token string) clitest.Runner {
	return cisave.With("CISAVE_HISTORY="+h.URL, api.TokenVariable+"="+token, "CISAVE_OUTBOX="+t.TempDir())
}

func (h frozenHub) connect(t *testing.T, token string) *client.Client {
	variables := map[string]string{api.TokenVariable: token}
	return testenv.Must(client.New(h.URL, func(name string) string { return variables[name] }))(t)
}

func TestAHubKeepsItsProjectsTokensAndShares(t *testing.T) {
	type token struct{ Project, Access, Label string }
	type project struct {
		Public     bool
		SharedWith []string `json:"shared_with"`
	}
	onEachHub(t, func(t *testing.T, h frozenHub) {
		admin := cisaveHub.With("CISAVE_HUB_DATABASE=" + h.database)
		tokens := map[token]int{}
		for _, listed := range printed[[]token](t, admin, "token", "list") {
			tokens[listed]++
		}
		expect(t, "tokens", tokens, map[token]int{
			{Project: "shop", Access: "write", Label: "main branch"}:  1,
			{Project: "shop", Access: "read", Label: "pull requests"}: 1,
			{Project: "money", Access: "write"}:                       1,
		})
		expect(t, "shop", printed[project](t, admin, "project", "shop"), project{SharedWith: []string{"money"}})
		expect(t, "money is public", printed[project](t, admin, "project", "money").Public, true)

		err := h.connect(t, h.tokens.Reader).AddResult(t.Context(), api.Result{})
		expect(t, "the answer to a reader's write", client.StatusOf(err), http.StatusForbidden)
	})
}

func TestAHubKeepsItsRunsAndStillGivesABase(t *testing.T) {
	repo := shopRepository(t)
	onEachHub(t, func(t *testing.T, h frozenHub) {
		reader := h.job(t, h.tokens.Reader)
		expect(t, "runs", exportRuns(t, reader), frozenRuns)
		expectBase(t, printed[decided](t, reader, "decide", "-C", repo.Dir, "--suite", "unit"))

		h.job(t, h.tokens.Writer).OK(t, "history", "merge", frozen(t, "history.db"))
		expect(t, "runs after uploading them again", exportRuns(t, reader), frozenRuns)
	})
}

func TestAHubTakesTraces(t *testing.T) {
	records := []history.Record{historytest.Traced(0, "main")}
	sealed := testenv.Must(history.Seal(records[0]))(t)
	onEachHub(t, func(t *testing.T, h frozenHub) {
		writer := h.connect(t, h.tokens.Writer)
		testenv.Must(writer.AddRun(t.Context(), sealed))(t)
		testenv.Check(t, writer.PutTrace(t.Context(), sealed.ID, records[0].Trace))
		historytest.ExpectTraces(t, h.connect(t, h.tokens.Reader).Trace, records, 0)
	})
}

func TestAHubKeepsItsResultsEnvironmentsAndLayers(t *testing.T) {
	// These are the fingerprints of each version of money, and of shop on it.
	const (
		money1 = "sha256:b669ee4264653a424c7d5663e22b7793fb197f8f039edecd8939f689c7b72a8e"
		shop1  = "sha256:4c99443517fa41c774db2d623a44c3c3f872e9d641f97758afbc91bf7dd765d0"
		money2 = "sha256:680a14ae9d444f89a6aa94301470bfaa636f0a2871cafca7fd5045e06ea7f55d"
		shop2  = "sha256:980e675f03e8de44eebe393aa500aaa3579af4a6fffbaa8c2c9d1fcd8ed3eb1b"
	)
	// A subject is built again, so shop's own layer is offered only to something that builds on shop.
	onShop := "sha256:" + strings.Repeat("0", 64)
	cases := []struct {
		wanted   []string
		outcomes map[string]api.Outcome
		files    map[string]string
	}{
		{
			wanted:   []string{money1, shop1, onShop},
			outcomes: map[string]api.Outcome{money1: api.Passed, shop1: api.Passed},
			files:    map[string]string{"money.txt": "1\n", "shop.txt": "built\n"},
		},
		{
			wanted:   []string{money2, shop2},
			outcomes: map[string]api.Outcome{money2: api.Passed, shop2: api.TestsFailed},
			files:    map[string]string{"money.txt": "2\n"},
		},
	}
	onEachHub(t, func(t *testing.T, h frozenHub) {
		// The project money sees shop's work only through the share.
		money := h.connect(t, h.tokens.Provider)
		for _, c := range cases {
			wanted := api.Wanted{Fingerprints: c.wanted, Trust: []string{"shop"}}
			reusable := testenv.Must(money.Reusable(t.Context(), wanted))(t)
			outcomes := map[string]api.Outcome{}
			for _, result := range reusable.Results {
				outcomes[result.Description.Fingerprint()] = result.Outcome
			}
			expect(t, "outcomes", outcomes, c.outcomes)
			expect(t, "files", unpack(t, money, reusable.Nearest), c.files)
		}
	})
}

// unpack applies an environment's layers to an empty folder, and returns the files that result.
func unpack(t *testing.T, hub *client.Client, environment api.Environment) map[string]string {
	t.Helper()
	folder := t.TempDir()
	for _, layer := range environment.Layers {
		var content bytes.Buffer
		testenv.Check(t, hub.GetLayer(t.Context(), environment.Project, layer.Digest, &content))
		testenv.Must(layers.Apply(bytes.NewReader(content.Bytes()), layer.Digest, folder))(t)
	}
	files := map[string]string{}
	for _, entry := range testenv.Must(os.ReadDir(folder))(t) {
		files[entry.Name()] = string(testenv.Must(os.ReadFile(filepath.Join(folder, entry.Name())))(t))
	}
	return files
}

func TestAHubStillTellsAProviderOfItsUsers(t *testing.T) {
	const moneyCommit = "748be709c97fc36004e73b3d0f0c6143c1ace591"
	onEachHub(t, func(t *testing.T, h frozenHub) {
		money := users.Provider{Client: h.connect(t, h.tokens.Provider), Name: "money"}
		verdicts := testenv.Must(money.Verdicts(t.Context(), "2"))(t)
		var outcomes []string
		for _, verdict := range verdicts {
			outcomes = append(outcomes, fmt.Sprint(verdict.Description.Subject().Name, " ", verdict.Outcome))
		}
		expect(t, "users of money 2", outcomes, []string{"shop tests_failed"})

		edit := coverage.Edit{File: "money.py", Function: coverage.Span{5, 6}}
		change := users.Change{Edits: map[string][]coverage.Edit{moneyCommit: {edit}}}
		reruns := testenv.Must(money.Affected(t.Context(), change))(t)
		covered := users.Covered{Project: "shop", User: "shop", Commit: moneyCommit}
		expect(t, "tests to rerun", reruns, []users.Rerun{{Covered: covered, Tests: []string{"test_gross"}, Of: 2}})
	})
}
