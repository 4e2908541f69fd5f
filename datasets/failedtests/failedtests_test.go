package failedtests

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/datasets/store"
	"github.com/cisave/cisave/internal/testenv"
)

var shop = &datasets.Project{Name: "shop", Builds: []datasets.Build{{ID: 1}, {ID: 2, Failed: true}}}

func TestEveryRowIsAccountedFor(t *testing.T) {
	path := testenv.WriteFile(t, "shop.csv", `tr_build_id,test
1,RetriedTest
2, CartTest
2.0,OrderTest
2,NA
3,LaterTest
`)
	// The counts add to those of earlier tables.
	summary := Summary{Rows: 10, Kept: 10}
	tests := testenv.Must(Read(path, shop, &summary))(t)

	want := []store.FailedTest{
		{Project: "shop", Build: 2, Test: "CartTest"},
		{Project: "shop", Build: 2, Test: "OrderTest"},
	}
	if diff := cmp.Diff(want, tests); diff != "" {
		t.Error(diff)
	}
	wantSummary := Summary{Rows: 15, Kept: 12, OnPassedBuilds: 1, OnUnknownBuilds: 1, Unnamed: 1}
	if diff := cmp.Diff(wantSummary, summary); diff != "" {
		t.Error(diff)
	}
}

func TestProblemsAreNamed(t *testing.T) {
	for want, content := range map[string]string{
		"every row needs a build ID": "tr_build_id,test\n,CartTest\n",
		"no column is called test":   "tr_build_id,name\n2,CartTest\n",
	} {
		_, err := Read(testenv.WriteFile(t, "shop.csv", content), shop, &Summary{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRecognizes(t *testing.T) {
	for content, want := range map[string]bool{
		"tr_build_id,test\n":         true,
		"tr_build_id,test,outcome\n": false,
		"build,test\n":               false,
		"":                           false,
	} {
		if got := Recognizes(testenv.WriteFile(t, "shop.csv", content)); got != want {
			t.Errorf("%q gives %t", content, got)
		}
	}
}
