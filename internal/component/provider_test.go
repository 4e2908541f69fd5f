package component

import (
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/hub/api"
	"github.com/cisave/cisave/internal/hub/client"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/hub/users"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

func newProvider(t *testing.T) users.Provider {
	h := hubtest.Start(t, hubtest.SQLite(t))
	variables := map[string]string{api.TokenVariable: h.Token("shop", store.Write)}
	hubClient := testenv.Must(client.New(h.URL, func(name string) string { return variables[name] }))(t)
	return users.Provider{Name: "money", Client: hubClient}
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

func TestUploadedCoverageSelectsTheTestsOfAChangedFunction(t *testing.T) {
	const source = "def tax(n):\n    return n / 5\n\ndef tip(n):\n    return n / 10\n"
	const lcov = "TN:test_tax\nSF:money.py\nDA:2,1\nDA:5,0\nend_of_record\n" +
		"TN:test_tip\nSF:money.py\nDA:2,0\nDA:5,1\nend_of_record\n"
	p := newProvider(t)
	money := gittest.New(t)
	commit := money.Commit("Start", gittest.Files{"money.py": source})
	measurement := Measurement{
		User:       "shop",
		Source:     money.Dir,
		Revision:   "HEAD",
		Files:      []string{testenv.WriteFile(t, "all.info", lcov)},
		PathPrefix: ".",
	}

	uploaded := testenv.Must(UploadCoverage(t.Context(), p, measurement))(t)
	if uploaded.Commit != commit || len(uploaded.Tests) != 2 {
		t.Errorf("it uploaded %+v, want two tests on %s", uploaded, commit)
	}

	money.Write(gittest.Files{"money.py": strings.Replace(source, "/ 10", "/ 8", 1)})
	reruns := testenv.Must(AffectedTests(t.Context(), p, money.Dir, "", "shop"))(t)
	if len(reruns) != 1 || !slices.Equal(reruns[0].Tests, []string{"test_tip"}) {
		t.Errorf("got %+v, want only test_tip", reruns)
	}

	_, err := AffectedTests(t.Context(), p, money.Dir, "", "till")
	expectError(t, err, "all of their tests must run")
	_, err = UploadCoverage(t.Context(), p, measurement)
	expectError(t, err, "uncommitted changes")
}

func TestAVersionThatNoUserHasTestedIsAnError(t *testing.T) {
	_, err := Verdicts(t.Context(), newProvider(t), "2")
	expectError(t, err, "has been tested on money@2")
}
