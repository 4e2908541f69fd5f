package hub

import "testing"

// No request is made.
func TestPlainHTTPIsOnlyForThisMachineUnlessAllowed(t *testing.T) {
	for _, c := range []struct {
		address, allowed string
		safe             bool
	}{
		{"http://127.0.0.1:1", "", true}, {"http://[::1]", "", true}, {"http://localhost/projects/a", "", true}, {"https://hub.invalid", "", true},
		{"http://hub.invalid", "", false}, {"http://localhost.invalid", "", false}, {"http://hub.invalid", "1", true},
	} {
		client, err := NewClient(c.address, func(name string) string { return map[string]string{"CISAVE_HUB_PLAIN_HTTP": c.allowed}[name] })
		if err != nil || (client.unsafe == nil) != c.safe {
			t.Errorf("%+v: got %+v, %v", c, client, err)
		}
	}
}
