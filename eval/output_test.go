package eval

import (
	"strings"
	"testing"

	"github.com/cisave/cisave/datasets"
	"github.com/cisave/cisave/infer"
	"github.com/cisave/cisave/infer/replay"
	"github.com/cisave/cisave/internal/testenv"
)

func TestDecisionsStayTextInASpreadsheet(t *testing.T) {
	project, skipped := eightBuilds()
	result := Result{
		Experiment:     Experiment{Projects: []*datasets.Project{project}, Settings: Sweep(infer.GateGligoric15)},
		ProjectResults: []ProjectResult{{Builds: []replay.Result{{Skipped: skipped}}}},
	}
	var out strings.Builder
	testenv.Check(t, result.WriteDecisions(&out))

	const wantStart = "project,build,setting,action\n'=a/b,0,gligoric15@0.5,run\n'=a/b,1,gligoric15@0.5,skip\n"
	if !strings.HasPrefix(out.String(), wantStart) {
		t.Errorf("got %q", out.String())
	}
}

func TestOrdersStayTextInASpreadsheet(t *testing.T) {
	var out strings.Builder
	testenv.Check(t, replayInPairs(t, infer.StrategyGoogleTCP).WriteOrders(&out))

	const wantStart = "project,build,strategy,test,selected\n'=p,0,googletcp,'+a,true\n"
	const wantSecondBuild = "true\n'=p,1,googletcp,c,true\n'=p,1,googletcp,'+a"
	if !strings.HasPrefix(out.String(), wantStart) || !strings.Contains(out.String(), wantSecondBuild) {
		t.Errorf("got %q", out.String())
	}
}
