// Package api holds what a hub and its clients say to each other, and the limits that both observe.
//
// A hub keeps two kinds of data for each project: the runs of its suites (runs.go), and the results and
// environments of its components (components.go). The routes are described in ../server/openapi.json.
// Package client makes the requests, and package server answers them. What a hub says about the users
// of a provider is in package users, which the program cisave does not link.
package api

import (
	"fmt"
	"regexp"
	"time"
)

// The limits of a request's body.
const (
	MaxJSONBytes  = 32 << 20
	MaxLayerBytes = 1 << 30
)

// LayerTimeout allows for the largest layer at about 1 MB/s.
const LayerTimeout = 20 * time.Minute

// OwnProject stands, in a path, for the project of the request's token.
const OwnProject = "-"

var projectName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,99}$`)

// CheckProject refuses a name that no project can have.
func CheckProject(name string) error {
	if !projectName.MatchString(name) {
		return fmt.Errorf("%.120q is no name for a project; use lower-case letters, digits and . _ -", name)
	}
	return nil
}

// Receipt acknowledges a write, which is then on disk.
type Receipt struct {
	ID string `json:"id"`
	// New is false if the hub had it already.
	New bool `json:"new"`
}

// Refusal is the hub's answer to a request that it does not carry out.
type Refusal struct {
	// Status is the answer's HTTP status. It is not in the body.
	Status  int    `json:"-"`
	Message string `json:"error"`
}

// Refuse returns a refusal with a formatted message.
func Refuse(status int, format string, args ...any) Refusal {
	return Refusal{Status: status, Message: fmt.Sprintf(format, args...)}
}

func (r Refusal) Error() string { return fmt.Sprintf("it answers %d: %.400q", r.Status, r.Message) }

// OnlyReads is the message with which every release of the hub refuses a write to a token that may only read.
// A job gives up its record on these words alone, since a proxy may answer 403 too.
const OnlyReads = "the token may only read"
