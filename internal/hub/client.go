package hub

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// TokenVariable holds the token. It is never a flag, which other users of a machine could read.
const TokenVariable = "CISAVE_HUB_TOKEN"

// Client talks to one project of a hub.
type Client struct {
	// Timeout bounds each exchange of JSON.
	Timeout time.Duration

	base, project, token string
	// unsafe says why no request may be sent.
	unsafe error
}

// IsURL reports whether a history's place is a hub.
func IsURL(place string) bool { return strings.Contains(place, "://") }

// NewClient takes a hub's address, which may end in /projects/NAME. Without that, the project is the token's.
func NewClient(address string, getenv func(string) string) (*Client, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || u.User != nil || u.RawQuery+u.Fragment != "" {
		return nil, fmt.Errorf("a hub's address is like https://hub.example.com/projects/NAME, and its token goes in %s", TokenVariable)
	}
	c := &Client{Timeout: 10 * time.Second, project: OwnProject, token: strings.TrimSpace(getenv(TokenVariable))}
	var name string
	var named bool
	c.base, name, named = strings.Cut(strings.TrimSuffix(u.String(), "/"), "/projects/")
	if named {
		c.project = name
		err = CheckProject(name)
	}
	if setting := getenv("CISAVE_HUB_TIMEOUT"); setting != "" {
		c.Timeout, _ = time.ParseDuration(setting)
		if c.Timeout <= 0 {
			err = fmt.Errorf("CISAVE_HUB_TIMEOUT is %q; give a time such as 10s", setting)
		}
	}
	if local := u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback(); u.Scheme == "http" && !local && getenv("CISAVE_HUB_PLAIN_HTTP") != "1" {
		c.unsafe = errors.New("plain HTTP would show the token, and let anyone on the way forge a pass; use https, or set CISAVE_HUB_PLAIN_HTTP=1 on a network that you trust")
	}
	return c, err
}

// HasToken reports whether the client could write at all.
func (c *Client) HasToken() bool { return c.token != "" }

// Refusal is an answer that says no.
type Refusal struct {
	Status int
	Problem
}

func (r Refusal) Error() string { return fmt.Sprintf("it answers %d: %.400q", r.Status, r.Message) }

// StatusOf returns that of a refusal, or zero.
func StatusOf(err error) int {
	refusal, _ := errors.AsType[Refusal](err)
	return refusal.Status
}

// foreignAnswer is a status without the hub's explanation. It comes from a proxy, or from a hub that lacks the route.
type foreignAnswer struct{ status int }

func (a foreignAnswer) Error() string {
	return fmt.Sprintf("something else answers %d %s", a.status, http.StatusText(a.status))
}

// foreignStatusOf returns the status of a foreignAnswer, or zero.
func foreignStatusOf(err error) int {
	answer, _ := errors.AsType[foreignAnswer](err)
	return answer.status
}

var errTooSlow = errors.New("it is too slow; CISAVE_HUB_TIMEOUT sets how long to wait")

// A redirect could take the token elsewhere, or turn a write into a read that looks like success.
var transport = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// exchange sends a request about a project, and hands the body of a good answer to read.
func (c *Client) exchange(ctx context.Context, method, project, path string, body io.Reader, read func(io.Reader) error) (err error) {
	defer func() {
		if wrapped, isWrapped := errors.AsType[*url.Error](err); isWrapped {
			err = wrapped.Err
		}
		if errors.Is(err, context.DeadlineExceeded) {
			err = errTooSlow
		}
		if err != nil {
			err = fmt.Errorf("the hub at %s: %w", c.base, err)
		}
	}()
	request, err := http.NewRequestWithContext(ctx, method, c.base+"/v1/projects/"+url.PathEscape(project)+path, body)
	err = cmp.Or(c.unsafe, err)
	if err != nil {
		return err
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	request.Header.Set("Content-Type", "application/json")
	if strings.HasPrefix(path, "/layers/") {
		request.Header.Set("Content-Type", "application/octet-stream")
	}
	response, err := transport.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		refusal := Refusal{Status: response.StatusCode}
		// What a proxy answers must not pass for the hub's own verdict on a record.
		_ = json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&refusal.Problem)
		if refusal.Message == "" && method != http.MethodHead {
			return foreignAnswer{response.StatusCode}
		}
		return refusal
	}
	return read(io.LimitReader(response.Body, MaxLayerBytes+1))
}

func call[Answer any](ctx context.Context, c *Client, method, path string, body io.Reader) (answer Answer, err error) {
	ctx, stop := context.WithTimeout(ctx, c.Timeout)
	defer stop()
	err = c.exchange(ctx, method, c.project, path, body, func(r io.Reader) error { return json.NewDecoder(r).Decode(&answer) })
	return answer, err
}

// Get asks about the client's project.
func Get[Answer any](ctx context.Context, c *Client, path string) (Answer, error) {
	return call[Answer](ctx, c, http.MethodGet, path, nil)
}

// Post sends the client's project a value.
func Post[Answer, Value any](ctx context.Context, c *Client, path string, value Value) (answer Answer, err error) {
	body, err := json.Marshal(value)
	if err != nil {
		return answer, err
	}
	if len(body) > MaxJSONBytes {
		return answer, Refusal{http.StatusRequestEntityTooLarge, Problem{fmt.Sprintf("this is larger than the hub's limit of %d MiB", MaxJSONBytes>>20)}}
	}
	return call[Answer](ctx, c, http.MethodPost, path, bytes.NewReader(body))
}

// LayerTime allows for the largest layer at about 1 MB/s.
const LayerTime = 20 * time.Minute

// PutLayer stores a layer, unless the project has it.
func (c *Client) PutLayer(ctx context.Context, digest string, layer io.Reader) error {
	ctx, stop := context.WithTimeout(ctx, LayerTime)
	defer stop()
	ignore := func(io.Reader) error { return nil }
	if err := c.exchange(ctx, http.MethodHead, c.project, "/layers/"+digest, nil, ignore); StatusOf(err) != http.StatusNotFound {
		return err
	}
	return c.exchange(ctx, http.MethodPut, c.project, "/layers/"+digest, io.NopCloser(layer), ignore)
}

// GetLayer copies a project's layer. The caller checks its digest.
func (c *Client) GetLayer(ctx context.Context, project, digest string, into io.Writer) error {
	ctx, stop := context.WithTimeout(ctx, LayerTime)
	defer stop()
	return c.exchange(ctx, http.MethodGet, project, "/layers/"+url.PathEscape(digest), nil, func(r io.Reader) error {
		_, err := io.Copy(into, r)
		return err
	})
}
