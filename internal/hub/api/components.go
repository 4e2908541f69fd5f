package api

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// Description holds all that is known to bear on building and testing one component, which is called its subject.
// The components that the subject is built on are its providers.
//
// A fingerprint is a digest of this JSON, so the order and the tags of these fields are part of the stored format.
type Description struct {
	Hardware string `json:"hardware"`
	System   string `json:"system"`
	Compiler string `json:"compiler"`
	// Prefix is the folder in which the components are installed. It is empty if they work anywhere.
	Prefix string `json:"prefix"`
	// Variables is a digest of the environment variables, since their values may be secret.
	Variables string `json:"variables"`
	// Components has the providers in order of name, and then the subject.
	Components []Built `json:"components"`
}

// Built describes how one component is built.
type Built struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Commit  string `json:"commit"`
	Options string `json:"options"`
	// Commands is a digest of the commands that build and test it.
	Commands  string   `json:"commands"`
	Providers []string `json:"providers"`
}

// Subject returns the component that is built and tested on the others. It panics if there is none.
func (d Description) Subject() Built { return d.Components[len(d.Components)-1] }

// Providers returns every component but the subject. It panics if there is no subject.
func (d Description) Providers() []Built { return d.Components[:len(d.Components)-1] }

// Fingerprint is the same only for equal descriptions.
func (d Description) Fingerprint() string { return Digest(d) }

// Digest names a value by its JSON. The value must consist of strings, and of slices and structs of them.
func Digest[T any](value T) string {
	text, _ := json.Marshal(value) // Such a value always has an encoding.
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}

// Outcome is how building and testing a component ended.
type Outcome string

// The outcomes.
const (
	Passed      Outcome = "passed"
	BuildFailed Outcome = "build_failed"
	TestsFailed Outcome = "tests_failed"
)

// Result is what came of building and testing the subject of a description.
type Result struct {
	Description  Description `json:"description"`
	Outcome      Outcome     `json:"outcome"`
	FailedTests  []string    `json:"failed_tests,omitempty"`
	BuildSeconds float64     `json:"build_seconds"`
	TestSeconds  float64     `json:"test_seconds"`

	// The hub sets these.
	Project string    `json:"project,omitempty"`
	At      time.Time `json:"at,omitzero"`
}

// Environment is a folder of built components, given as the layers that lead to it from an empty folder.
type Environment struct {
	Layers []Layer `json:"layers"`
	// Project is set by the hub.
	Project string `json:"project,omitempty"`
}

// Layer is an archive that adds one component to an environment.
type Layer struct {
	// Fingerprint is that of the component's description.
	Fingerprint string `json:"fingerprint"`
	// Digest is that of the archive's bytes.
	Digest       string  `json:"digest"`
	BuildSeconds float64 `json:"build_seconds"`
}

// Wanted asks what can be reused for building one configuration of components.
type Wanted struct {
	// Fingerprints has one for each component, providers first.
	Fingerprints []string `json:"fingerprints"`
	// Trust names the other projects whose work may be reused.
	Trust []string `json:"trust,omitempty"`
}

// Reusable answers a [Wanted].
type Reusable struct {
	// Results has the latest result for each fingerprint that has any.
	Results map[string]Result `json:"results"`
	// Nearest is the stored environment that saves most building, and has only providers that passed.
	// It has no layers if there is none.
	Nearest Environment `json:"nearest"`
}

// Nearest returns the environment that saves most building, among those whose layers are all usable. In a tie it
// returns the first. If there is none, the result has no layers. The Conch paper's algorithm 1 calls it findBestMatch.
func Nearest(stored []Environment, usable func(fingerprint string) bool) Environment {
	isUnusable := func(layer Layer) bool { return !usable(layer.Fingerprint) }
	nearest := Environment{Layers: []Layer{}}
	mostSaved := 0.0
	for _, environment := range stored {
		saved := environment.savedSeconds()
		if saved > mostSaved && !slices.ContainsFunc(environment.Layers, isUnusable) {
			nearest = environment
			mostSaved = saved
		}
	}
	return nearest
}

func (e Environment) savedSeconds() float64 {
	// Each layer counts for a little, so that of two environments that took no time to build, the longer is nearer.
	const secondsPerLayer = 0.001
	saved := 0.0
	for _, layer := range e.Layers {
		saved += layer.BuildSeconds + secondsPerLayer
	}
	return saved
}
