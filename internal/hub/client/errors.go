package client

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/cisave/cisave/internal/hub/api"
)

// ErrTooSlow means that no answer came in time. The hub may still have carried out the request.
var ErrTooSlow = errors.New("it is too slow; CISAVE_HUB_TIMEOUT sets how long to wait")

// foreignAnswer is a bad status without the hub's explanation.
// It comes from a proxy, or from an older hub that lacks the route.
type foreignAnswer struct {
	status int
}

func (a foreignAnswer) Error() string {
	return fmt.Sprintf("something else answers %d %s", a.status, http.StatusText(a.status))
}

// StatusOf returns the HTTP status with which the hub itself refused a request. For any other error it is zero.
func StatusOf(err error) int {
	refusal, _ := errors.AsType[api.Refusal](err)
	return refusal.Status
}

// Answered reports whether the hub, or something on the way to it, answered with a status.
func Answered(err error, status int) bool {
	foreign, _ := errors.AsType[foreignAnswer](err)
	return foreign.status == status || StatusOf(err) == status
}

// LacksRoute reports whether the hub seems to be too old to know a request.
func LacksRoute(err error) bool {
	foreign, _ := errors.AsType[foreignAnswer](err)
	return foreign.status == http.StatusNotFound
}

// MayOnlyRead reports whether the hub itself refused a write because of the token's rights.
func MayOnlyRead(err error) bool {
	refusal, _ := errors.AsType[api.Refusal](err)
	return refusal.Status == http.StatusForbidden && refusal.Message == api.OnlyReads
}
