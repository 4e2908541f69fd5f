package models

import (
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cisave/cisave/internal/testenv"
)

func smallBundle(t *testing.T, leaf float64) *Bundle {
	t.Helper()
	ensemble := forest()
	ensemble.Trees[1].Leaves[0] = leaf
	member := Member{Model: testenv.Must(New(ensemble))(t), Threshold: 0.25}
	return &Bundle{Gate: member, HybridCISave: member, Abdalkareem20: member, Jin20: member, Machalica19: member, TestRisk: member}
}

func gateRisk(t *testing.T, dir string) float64 {
	t.Helper()
	return testenv.Must(Open(dir))(t).Gate.Model.Predict([]float64{0, 1})
}

func TestSaveReplacesOnlyItsOwnFiles(t *testing.T) {
	dir := filepath.Dir(testenv.WriteFile(t, "notes.txt", "mine"))
	testenv.Check(t, smallBundle(t, 0).Save(dir))
	testenv.Check(t, smallBundle(t, 1).Save(dir))
	if entries := testenv.Must(os.ReadDir(dir))(t); len(entries) != 8 || gateRisk(t, dir) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}

func TestFailedSaveLeavesTheEarlierBundle(t *testing.T) {
	dir := t.TempDir()
	next := smallBundle(t, 1)
	testenv.Check(t, next.Save(t.TempDir()))
	testenv.Check(t, smallBundle(t, 0).Save(dir))
	// A folder in the way stops the save after it has written the new gate.
	testenv.Check(t, os.Mkdir(filepath.Join(dir, next.Machalica19.File), 0o700))
	if err := next.Save(dir); err == nil || gateRisk(t, dir) != 0.5 {
		t.Errorf("after %v the gate gives %v", err, gateRisk(t, dir))
	}
}

func TestForeignAndNewerManifestsAreLeftAlone(t *testing.T) {
	for manifest, want := range map[string]string{`{"format_version": 2, "gate": []}`: "upgrade cisave", `{"name": "an app"}`: "not cisave's", `{"format_ver`: "damaged"} {
		dir := filepath.Dir(testenv.WriteFile(t, manifestName, manifest))
		_, openErr := Open(dir)
		for _, err := range []error{openErr, smallBundle(t, 0).Save(dir)} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s gives %v, want %q", manifest, err, want)
			}
		}
	}
}

func TestAtRecall(t *testing.T) {
	bundle := Bundle{HeldOut: []HeldOut{{0, 0, 1, 1}, {0.1, 0.2, 0.97, 0.8}, {0.2, 0.2, 0.96, 0.7}, {0.3, 0.5, 0.8, 0.5}}}
	for recall, want := range map[float64]float64{0.99: 0, 0.97: 0.1, 0.9: 0.1, 0.5: 0.3} {
		if point, _ := bundle.AtRecall(recall); point.Threshold != want {
			t.Errorf("recall %v gives threshold %v, want %v", recall, point.Threshold, want)
		}
	}
}

func TestCalibrationOnlyTightens(t *testing.T) {
	// At an aim of 0.01 it missed nothing, at 0.05 twice as much, and at 0.2 half as much again.
	calibration := Calibration{{Aim: 0.01}, {Aim: 0.05, Missed: 0.1}, {Aim: 0.2, Missed: 0.3}}
	for recall, want := range map[float64]float64{1: 0, 0.999: 0.001, 0.95: 0.03, 0.9: 0.05, 0.8: 0.125, 0.4: 0.4} {
		if got := calibration.Aim(recall); math.Abs(got-want) > 1e-12 {
			t.Errorf("a recall of %v aims at %v, want %v", recall, got, want)
		}
	}
	if none, lenient := Calibration(nil).Aim(0.75), (Calibration{{Aim: 0.1, Missed: 0.01}}).Aim(0.75); none != 0.25 || lenient != 0.25 {
		t.Errorf("got %v and %v", none, lenient)
	}
}

func TestEmbeddedBundleIsSmallAndMeasured(t *testing.T) {
	var size int64
	for _, entry := range testenv.Must(fs.ReadDir(embedded, DefaultBundle))(t) {
		size += testenv.Must(entry.Info())(t).Size()
	}
	bundle := testenv.Must(Open(DefaultBundle))(t)
	if point, _ := bundle.AtRecall(0.99); size >= 3e6 || len(bundle.Gate.Training.Projects) != 100 || point.Threshold != bundle.HybridCISave.Threshold || len(bundle.Calibration) == 0 {
		t.Errorf("%d bytes, trained on %d projects, threshold %v, calibration %v", size, len(bundle.Gate.Training.Projects), bundle.HybridCISave.Threshold, bundle.Calibration)
	}
}
