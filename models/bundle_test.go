package models

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

// smallBundle has the same model in every role. For riskyRow, it predicts the mean of 1 and leaf.
func smallBundle(t *testing.T, leaf float64) *Bundle {
	t.Helper()
	ensemble := forest()
	ensemble.Trees[1].Leaves[0] = leaf
	model := testenv.Must(New(ensemble))(t)

	var bundle Bundle
	for _, role := range Roles() {
		*bundle.Member(role) = Member{Model: model, Threshold: 0.25}
	}
	return &bundle
}

var riskyRow = []float64{0, 1}

// gateRisk returns what the gate of a saved bundle predicts for riskyRow.
func gateRisk(t *testing.T, dir string) float64 {
	t.Helper()
	return testenv.Must(Open(dir))(t).Gate.Model.Predict(riskyRow)
}

func TestSaveReplacesOnlyItsOwnFiles(t *testing.T) {
	dir := filepath.Dir(testenv.WriteFile(t, "notes.txt", "mine"))
	testenv.Check(t, smallBundle(t, 0).Save(dir))
	testenv.Check(t, smallBundle(t, 1).Save(dir))

	entries := testenv.Must(os.ReadDir(dir))(t)
	if len(entries) != 9 {
		t.Errorf("the folder holds %v, want seven models, the manifest and the notes", entries)
	}
	if got := gateRisk(t, dir); got != 1 {
		t.Errorf("the gate gives %v", got)
	}
}

func TestFailedSaveLeavesTheEarlierBundle(t *testing.T) {
	dir := t.TempDir()
	testenv.Check(t, smallBundle(t, 0).Save(dir))

	// Saving the next bundle elsewhere gives the names of its files. A folder in the place of one of them stops the
	// save after it has written the new gate.
	next := smallBundle(t, 1)
	testenv.Check(t, next.Save(t.TempDir()))
	testenv.Check(t, os.Mkdir(filepath.Join(dir, next.Machalica19.File), 0o700))

	err := next.Save(dir)
	if got := gateRisk(t, dir); err == nil || got != 0.5 {
		t.Errorf("after %v the gate gives %v", err, got)
	}
}

func TestForeignAndNewerManifestsAreLeftAlone(t *testing.T) {
	for manifest, want := range map[string]string{
		`{"format_version": 3, "gate": []}`: "upgrade cisave",
		`{"name": "an app"}`:                "not cisave's",
		`{"format_ver`:                      "damaged",
	} {
		dir := filepath.Dir(testenv.WriteFile(t, manifestName, manifest))
		_, openErr := Open(dir)
		for _, err := range []error{openErr, CheckTarget(dir), smallBundle(t, 0).Save(dir)} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s gives %v, want %q", manifest, err, want)
			}
		}
	}
}

func TestModelsThatWereNotReadSayToRun(t *testing.T) {
	dir := t.TempDir()
	testenv.Check(t, smallBundle(t, 0).Save(dir))

	bundle := testenv.Must(OpenOnly(dir, Gate))(t)
	gate := bundle.Gate.Model.Predict(riskyRow)
	unread := bundle.Jin20.Model.Predict([]float64{0})
	if gate != 0.5 || unread != 1 {
		t.Errorf("the gate gives %v, and a model that was not read %v", gate, unread)
	}
}

func TestReplaceDropsTheFiguresOfTheOldModel(t *testing.T) {
	model := Certain([]string{"a"})
	for role, want := range map[Role]struct{ calibration, heldOut int }{
		Gate:     {calibration: 0, heldOut: 1},
		Jin20:    {calibration: 1, heldOut: 0},
		TestRisk: {calibration: 1, heldOut: 1},
	} {
		bundle := Bundle{Gate: Member{Calibration: Calibration{{}}}, HeldOut: []HeldOut{{}}}
		bundle.Member(role).Training = &Training{}
		bundle.Replace(role, model, 0.5)

		if len(bundle.Gate.Calibration) != want.calibration || len(bundle.HeldOut) != want.heldOut {
			t.Errorf("replacing %s leaves %v and %v", role, bundle.Gate.Calibration, bundle.HeldOut)
		}
		if got := bundle.Member(role); got.Model != model || got.Threshold != 0.5 || got.Training != nil {
			t.Errorf("%s is now %+v", role, got)
		}
	}
}

func TestAtRecall(t *testing.T) {
	bundle := Bundle{HeldOut: []HeldOut{
		{Threshold: 0, MedianSaved: 0, MedianSeen: 1},
		{Threshold: 0.1, MedianSaved: 0.2, MedianSeen: 0.97},
		{Threshold: 0.2, MedianSaved: 0.2, MedianSeen: 0.96},
		{Threshold: 0.3, MedianSaved: 0.5, MedianSeen: 0.8},
	}}
	for recall, want := range map[float64]float64{0.99: 0, 0.97: 0.1, 0.9: 0.1, 0.5: 0.3} {
		point, ok := bundle.AtRecall(recall)
		if !ok || point.Threshold != want {
			t.Errorf("recall %v gives threshold %v, want %v", recall, point.Threshold, want)
		}
	}
}

func TestEmbeddedBundleIsSmallAndMeasured(t *testing.T) {
	var size int64
	for _, entry := range testenv.Must(fs.ReadDir(embedded, DefaultBundle))(t) {
		size += testenv.Must(entry.Info())(t).Size()
	}
	if size >= 3e6 {
		t.Errorf("it has %d bytes", size)
	}

	bundle := testenv.Must(Open(DefaultBundle))(t)
	if projects := len(bundle.Gate.Training.Projects); projects != 100 {
		t.Errorf("it was trained on %d projects", projects)
	}
	point, _ := bundle.AtRecall(0.99)
	if point.Threshold != bundle.HybridCISave.Threshold {
		t.Errorf("HybridCISave's threshold is %v, want %v", bundle.HybridCISave.Threshold, point.Threshold)
	}
	if len(bundle.Gate.Calibration) == 0 {
		t.Error("its gate has no calibration")
	}
}
