// Package client makes requests to a hub. Start with [New]. The methods of [Client] are the hub's routes,
// errors.go tells their failures apart, and exchange.go speaks HTTP.
package client

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/cisave/cisave/internal/hub/api"
)

const defaultTimeout = 10 * time.Second

var errPlainHTTP = errors.New("plain HTTP would show the token, and let anyone on the way forge a pass; " +
	"use https, or set CISAVE_HUB_PLAIN_HTTP=1 on a network that you trust")

// Client talks to one project of a hub.
type Client struct {
	hub, project, token string
	timeout             time.Duration
	// insecure means that the token would travel in the clear, so that no request may be sent.
	insecure bool
}

// New takes a hub's address, which may end in /projects/NAME. Without that, the project is the token's.
// It reads the token and its other settings through getenv, and sends no request.
func New(address string, getenv func(string) string) (*Client, error) {
	parsed, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	timeout, err := parseTimeout(getenv("CISAVE_HUB_TIMEOUT"))
	if err != nil {
		return nil, err
	}
	hub, project, namesProject := strings.Cut(strings.TrimSuffix(parsed.String(), "/"), "/projects/")
	if !namesProject {
		project = api.OwnProject
	} else if err := api.CheckProject(project); err != nil {
		return nil, err
	}

	allowsPlainHTTP := isThisMachine(parsed.Hostname()) || getenv("CISAVE_HUB_PLAIN_HTTP") == "1"
	return &Client{
		hub:      hub,
		project:  project,
		token:    strings.TrimSpace(getenv(api.TokenVariable)),
		timeout:  timeout,
		insecure: parsed.Scheme == "http" && !allowsPlainHTTP,
	}, nil
}

// parseAddress does not quote a bad address, which may hold a password.
func parseAddress(address string) (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || !isBareWebAddress(parsed) {
		const message = "a hub's address is like https://hub.example.com/projects/NAME, and its token goes in %s"
		return nil, fmt.Errorf(message, api.TokenVariable)
	}
	return parsed, nil
}

func isBareWebAddress(address *url.URL) bool {
	isHTTP := address.Scheme == "http" || address.Scheme == "https"
	return isHTTP && address.Host != "" && address.User == nil && address.RawQuery == "" && address.Fragment == ""
}

func parseTimeout(setting string) (time.Duration, error) {
	if setting == "" {
		return defaultTimeout, nil
	}
	timeout, err := time.ParseDuration(setting)
	if err != nil || timeout <= 0 {
		return 0, fmt.Errorf("CISAVE_HUB_TIMEOUT is %q; give a time such as 10s", setting)
	}
	return timeout, nil
}

func isThisMachine(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// Hub returns the hub's address, without the project.
func (c *Client) Hub() string { return c.hub }

// Project returns the project that the address names, or [api.OwnProject].
func (c *Client) Project() string { return c.project }

// Timeout returns the longest that an exchange of JSON or of a trace may take.
func (c *Client) Timeout() time.Duration { return c.timeout }

// HasToken reports whether the client could write at all.
func (c *Client) HasToken() bool { return c.token != "" }

// TokenID returns the name under which the hub lists the client's token.
func (c *Client) TokenID() string { return api.TokenID(c.token) }

// Identity returns 16 hexadecimal digits that stand for the hub, the project and the token together.
// It is no secret. It names folders on disk, so it must stay the same from release to release.
func (c *Client) Identity() string {
	digest := sha256.Sum256([]byte(c.hub + " " + c.project + " " + c.token))
	return fmt.Sprintf("%.8x", digest)
}
