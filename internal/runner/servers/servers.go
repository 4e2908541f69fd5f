// Package servers tells whether tests talk to a server that they have not started. Such a server may run the project's
// code, where no trace can see it. Only Linux lists its sockets, and elsewhere every server counts.
package servers

import (
	"fmt"
	"net/netip"
	"os"
	"strings"
	"sync"
	"time"
)

// pollInterval is well below the minute for which Linux lists a connection after it has been closed.
const pollInterval = 20 * time.Second

// socket is a line of Linux's table of TCP sockets. An endpoint is an address and a port, in hexadecimal.
type socket struct{ local, remote string }

func port(endpoint string) string { return endpoint[strings.LastIndex(endpoint, ":")+1:] }

// isOnThisMachine reports whether both ends have one address, or the remote one is in 127.0.0.0/8.
func (s socket) isOnThisMachine() bool {
	address, _, _ := strings.Cut(s.remote, ":")
	isLoopback := len(address) == len("0100007F") && strings.HasSuffix(address, "7F")
	return isLoopback || strings.HasPrefix(s.local, address+":")
}

// sockets holds the ports that are listened on, and the connections.
type sockets struct {
	listening   map[string]bool
	connections map[socket]bool
}

func readSockets() (sockets, error) {
	const local, remote, state, listens = 1, 2, 3, "0A"
	table, err := os.ReadFile("/proc/net/tcp")
	more, _ := os.ReadFile("/proc/net/tcp6") // A machine may have no IPv6.
	found := sockets{listening: map[string]bool{}, connections: map[socket]bool{}}
	for line := range strings.Lines(string(table) + string(more)) {
		fields := strings.Fields(line)
		switch {
		case len(fields) <= state || !strings.Contains(fields[local], ":"):
		case fields[state] == listens:
			found.listening[port(fields[local])] = true
		default:
			found.connections[socket{fields[local], fields[remote]}] = true
		}
	}
	return found, err
}

// reachesServer reports whether a connection that is new since these sockets may be of a test to a server.
// The service that runs a job keeps talking to the hosts that it already has.
func (before sockets) reachesServer(now sockets) bool {
	knownHosts := map[string]bool{}
	for connection := range before.connections {
		knownHosts[connection.remote] = true
	}
	for connection := range now.connections {
		isIncoming := before.listening[port(connection.local)]
		switch {
		case before.connections[connection]:
		case connection.isOnThisMachine():
			if isIncoming || before.listening[port(connection.remote)] {
				return true
			}
		case !isIncoming && !knownHosts[connection.remote]:
			return true
		}
	}
	return false
}

// Existing returns a function that reports whether a connection may be to a server that is already there now.
func Existing() func(host string, port int) bool {
	before, err := readSockets()
	return func(host string, port int) bool {
		address, _ := netip.ParseAddr(host) // A name has no address here.
		isLocal := host == "localhost" || address.IsLoopback() || address.IsUnspecified()
		return err != nil || !isLocal || before.listening[fmt.Sprintf("%04X", port)]
	}
}

// Watch returns a function that ends the watch, and reports whether any process may have used a server.
// It is for a runner whose connections cannot be seen from inside.
func Watch() (stop func() bool) {
	before, err := readSockets()
	wasUsed := err != nil
	look := func() {
		now, _ := readSockets() // It could be read before.
		wasUsed = wasUsed || before.reachesServer(now)
	}

	stopped := make(chan struct{})
	var polling sync.WaitGroup
	polling.Go(func() {
		for {
			select {
			case <-time.After(pollInterval):
				look()
			case <-stopped:
				look()
				return
			}
		}
	})
	return func() bool {
		close(stopped)
		polling.Wait()
		return wasUsed
	}
}
