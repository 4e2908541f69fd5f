package api_test

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/cisave/cisave/internal/hub/api"
)

// Hubs keep results under their fingerprints, so the text that is hashed must stay the same.
func TestAFingerprintIsTheDigestOfAFixedText(t *testing.T) {
	description := api.Description{System: "linux", Components: []api.Built{{Name: "zlib", Version: "1"}}}
	const text = `{"hardware":"","system":"linux","compiler":"","prefix":"","variables":"","components":` +
		`[{"name":"zlib","version":"1","commit":"","options":"","commands":"","providers":null}]}`
	want := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text)))
	if got := description.Fingerprint(); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestNearestSavesMostAmongTheUsable(t *testing.T) {
	slow := api.Layer{Fingerprint: "slow", BuildSeconds: 10}
	instant := api.Layer{Fingerprint: "instant"}
	failed := api.Layer{Fingerprint: "failed", BuildSeconds: 100}
	stored := []api.Environment{
		{Project: "unusable", Layers: []api.Layer{slow, failed}},
		{Project: "shorter", Layers: []api.Layer{slow}},
		{Project: "longer", Layers: []api.Layer{slow, instant}},
		{Project: "equal but later", Layers: []api.Layer{slow, instant}},
	}
	usable := func(fingerprint string) bool { return fingerprint != "failed" }
	if got := api.Nearest(stored, usable); got.Project != "longer" {
		t.Errorf("got %+v", got)
	}
	if got := api.Nearest(stored[:1], usable); got.Layers == nil || len(got.Layers) != 0 {
		t.Errorf("with nothing usable, got %+v, want an empty list of layers", got)
	}
}
