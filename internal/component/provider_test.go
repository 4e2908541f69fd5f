package component

import (
	"slices"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/hub"
	"github.com/cisave/cisave/internal/hub/hubtest"
	"github.com/cisave/cisave/internal/hub/store"
	"github.com/cisave/cisave/internal/repo/gittest"
	"github.com/cisave/cisave/internal/testenv"
)

func newProvider(t *testing.T) Provider {
	h := hubtest.Start(t, hubtest.SQLite(t))
	variables := map[string]string{hub.TokenVariable: h.Token("shop", store.Write)}
	client := testenv.Must(hub.NewClient(h.URL, func(name string) string { return variables[name] }))(t)
	return Provider{Name: "money", Hub: client}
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

	uploaded := testenv.Must(p.UploadCoverage(t.Context(), measurement))(t)
	if uploaded.Commit != commit || len(uploaded.Tests) != 2 {
		t.Errorf("it uploaded %+v, want two tests on %s", uploaded, commit)
	}

	money.Write(gittest.Files{"money.py": strings.Replace(source, "/ 10", "/ 8", 1)})
	reruns := testenv.Must(p.AffectedTests(t.Context(), money.Dir, "", "shop"))(t)
	if len(reruns) != 1 || !slices.Equal(reruns[0].Tests, []string{"test_tip"}) {
		t.Errorf("got %+v, want only test_tip", reruns)
	}

	_, err := p.AffectedTests(t.Context(), money.Dir, "", "till")
	expectError(t, err, "all of their tests must run")
	_, err = p.UploadCoverage(t.Context(), measurement)
	expectError(t, err, "uncommitted changes")
}

func TestAVersionThatNoUserHasTestedIsAnError(t *testing.T) {
	_, err := newProvider(t).Verdicts(t.Context(), "2")
	expectError(t, err, "has been tested on money@2")
}
