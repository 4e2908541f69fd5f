package client

import (
	"strings"
	"testing"
	"time"

	"github.com/cisave/cisave/internal/testenv"
)

// None of the tests in this file makes a request.

func withVariable(name, value string) func(string) string {
	variables := map[string]string{name: value}
	return func(name string) string { return variables[name] }
}

func TestPlainHTTPIsOnlyForThisMachineUnlessAllowed(t *testing.T) {
	cases := []struct {
		address, allowed string
		insecure         bool
	}{
		{address: "http://127.0.0.1:1"},
		{address: "http://[::1]"},
		{address: "http://localhost/projects/a"},
		{address: "https://hub.invalid"},
		{address: "http://hub.invalid", insecure: true},
		{address: "http://localhost.invalid", insecure: true},
		{address: "http://hub.invalid", allowed: "1"},
	}
	for _, c := range cases {
		client := testenv.Must(New(c.address, withVariable("CISAVE_HUB_PLAIN_HTTP", c.allowed)))(t)
		if client.insecure != c.insecure {
			t.Errorf("%+v: got %+v", c, client)
		}
	}
}

func TestAnAddressMayNameAProject(t *testing.T) {
	for address, project := range map[string]string{
		"https://hub.invalid/ci/":               "-",
		"https://hub.invalid/ci/projects/shop/": "shop",
	} {
		client := testenv.Must(New(address, withVariable("CISAVE_HUB_TIMEOUT", "1s")))(t)
		if client.Hub() != "https://hub.invalid/ci" || client.Project() != project || client.Timeout() != time.Second {
			t.Errorf("%s gives %+v", address, client)
		}
	}
}

func TestMalformedSettingsAreRefused(t *testing.T) {
	cases := []struct{ address, timeout, want string }{
		{address: "ftp://hub.invalid", want: "a hub's address is like"},
		{address: "https://hub.invalid?token=1", want: "a hub's address is like"},
		{address: "https://hub.invalid/projects/Shop", want: "no name for a project"},
		{address: "https://hub.invalid", timeout: "0s", want: "CISAVE_HUB_TIMEOUT"},
	}
	for _, c := range cases {
		_, err := New(c.address, withVariable("CISAVE_HUB_TIMEOUT", c.timeout))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
