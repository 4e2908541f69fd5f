// Package hub is the client of cisave-hub, and holds what the two say to each other. It is all of the hub that cisave links.
package hub

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/cisave/cisave/internal/history"
)

// The limits of a request's body.
const (
	MaxJSONBytes  = 32 << 20
	MaxLayerBytes = 1 << 30
)

// OwnProject stands, in a path, for the token's.
const OwnProject = "-"

var projectName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,99}$`)

// CheckProject reports a name that no project can have.
func CheckProject(name string) error {
	if !projectName.MatchString(name) {
		return fmt.Errorf("%.120q is no name for a project; use lower-case letters, digits and . _ -", name)
	}
	return nil
}

// Problem is the body of a refusal.
type Problem struct {
	Message string `json:"error"`
}

// OnlyReads is the message with which every release of the hub refuses a write to a token that may only read.
// A runner gives up its record on these words alone, since a proxy may answer 403 too.
const OnlyReads = "the token may only read"

// TokenID returns the name under which a hub lists a token. It is no secret.
func TokenID(secret string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(secret))) }

// Role is what a token is, or was, to the project that asks about it.
type Role string

// The roles.
const (
	Writer       Role = "writer"
	Reader       Role = "reader"
	OtherProject Role = "other_project"
	Unknown      Role = "unknown"
)

// TokenStanding tells a runner whether it may send the runs that another token left in its outbox.
type TokenStanding struct {
	// Project is the one that asks.
	Project string `json:"project"`
	Role    Role   `json:"role"`
	// RevokedAt is zero unless the token is one of that project's, and has been revoked.
	RevokedAt time.Time `json:"revoked_at,omitzero"`
}

// Receipt acknowledges a write, which is then on disk.
type Receipt struct {
	ID string `json:"id"`
	// New is false if the hub had it already.
	New bool `json:"new"`
}

// Page is some of a project's runs, by ID. An empty one is the last.
type Page struct {
	Runs []history.Sealed `json:"runs"`
}

// MaxWantedRuns is the most runs that one request may ask for by ID.
const MaxWantedRuns = 1000

// WantedRuns asks for runs by ID.
type WantedRuns struct {
	IDs []string `json:"ids"`
}

// FoundRuns holds those of the wanted runs that the project has.
type FoundRuns struct {
	Runs []history.Sealed `json:"runs"`
	// More is true if the answer was cut short for its size. The client then asks again for the rest.
	More bool `json:"more"`
}

// Past is the runs from which a suite's next build is decided.
type Past struct {
	Runs []history.Brief `json:"runs"`
}

// Description is an environment: all that is known to bear on building and testing its last component.
type Description struct {
	Hardware string `json:"hardware"`
	System   string `json:"system"`
	Compiler string `json:"compiler"`
	// Prefix is empty if the components work anywhere. Variables is a digest, since their values may be secret.
	Prefix    string `json:"prefix"`
	Variables string `json:"variables"`
	// Components has the providers by name, and then the subject.
	Components []Built `json:"components"`
}

// Built is a component of an environment.
type Built struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Commit  string `json:"commit"`
	Options string `json:"options"`
	// Commands is a digest of those that build and test it.
	Commands  string   `json:"commands"`
	Providers []string `json:"providers"`
}

// Subject is the component that is built and tested in the rest.
func (d Description) Subject() Built { return d.Components[len(d.Components)-1] }

// Digest names a value by its JSON.
func Digest[T any](value T) string {
	text, _ := json.Marshal(value) // It is only given texts, and lists and structures of them.
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}

// Fingerprint is the same only for equal descriptions.
func (d Description) Fingerprint() string { return Digest(d) }

// Without returns a fingerprint that leaves out which version of one component is used.
func (d Description) Without(component string) string {
	d.Components = slices.Clone(d.Components)
	for i, built := range d.Components {
		if built.Name == component {
			d.Components[i].Version, d.Components[i].Commit = "", ""
		}
	}
	return d.Fingerprint()
}

// Outcome is how building and testing a component ended.
type Outcome string

// The outcomes.
const (
	Passed      Outcome = "passed"
	BuildFailed Outcome = "build_failed"
	TestsFailed Outcome = "tests_failed"
)

// Result is that of one component in one environment.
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

// Environment is a folder of built components, as the layers that lead to it from an empty one.
type Environment struct {
	Layers []Layer `json:"layers"`
	// Project is set by the hub.
	Project string `json:"project,omitempty"`
}

// Layer adds one component.
type Layer struct {
	// Fingerprint is that of the component's description, and Digest that of the layer's bytes.
	Fingerprint  string  `json:"fingerprint"`
	Digest       string  `json:"digest"`
	BuildSeconds float64 `json:"build_seconds"`
}

// Wanted asks what can be reused for one configuration.
type Wanted struct {
	// Fingerprints has one for each component, providers first.
	Fingerprints []string `json:"fingerprints"`
	// Trust names the other projects whose work may be reused.
	Trust []string `json:"trust,omitempty"`
}

// Reusable is the answer.
type Reusable struct {
	// Results has the latest for each fingerprint that has any.
	Results map[string]Result `json:"results"`
	// Nearest is the stored environment, of only providers that passed, that saves most building. It has no layers if there is none.
	Nearest Environment `json:"nearest"`
}

// Nearest is algorithm 1's findBestMatch.
func Nearest(stored []Environment, usable func(fingerprint string) bool) Environment {
	best := Environment{Layers: []Layer{}}
	most := 0.0
	for _, e := range stored {
		saved := 0.0
		for _, layer := range e.Layers {
			saved += layer.BuildSeconds + 0.001 // Of two that save nothing, the longer is nearer.
		}
		if saved > most && !slices.ContainsFunc(e.Layers, func(layer Layer) bool { return !usable(layer.Fingerprint) }) {
			best, most = e, saved
		}
	}
	return best
}
