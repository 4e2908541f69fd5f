package models

import (
	"math"
	"testing"
)

func TestCalibrationTightensTheAim(t *testing.T) {
	// At an aim of 0.01 the gate missed nothing, at 0.05 twice as much, and at 0.2 half as much again.
	calibration := Calibration{{Aim: 0.01}, {Aim: 0.05, Missed: 0.1}, {Aim: 0.2, Missed: 0.3}}
	for recall, want := range map[float64]float64{1: 0, 0.999: 0.001, 0.95: 0.03, 0.9: 0.05, 0.8: 0.125, 0.4: 0.4} {
		if got := calibration.Aim(recall); math.Abs(got-want) > 1e-12 {
			t.Errorf("a recall of %v aims at %v, want %v", recall, got, want)
		}
	}
}

func TestCalibrationNeverLoosensTheAim(t *testing.T) {
	missedLessThanItsAim := Calibration{{Aim: 0.1, Missed: 0.01}}
	if got := missedLessThanItsAim.Aim(0.75); got != 0.25 {
		t.Errorf("got %v", got)
	}
}

func TestModelThatWasNotMeasuredMayMissNothing(t *testing.T) {
	if got := Calibration(nil).Aim(0.75); got != 0 {
		t.Errorf("got %v", got)
	}
}
