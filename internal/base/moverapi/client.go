package moverapi

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

// patience is how long a mover has to answer, beyond any wait that was asked for.
const patience = 3 * time.Second

// Client gives jobs to the senders of one swap.
type Client struct{ http http.Client }

// NewClient keeps no connection open, so it needs no closing. It never uses a proxy.
func NewClient(key []byte) (*Client, error) {
	config, err := TLS(key)
	if err != nil {
		return nil, err
	}
	return &Client{http.Client{
		Transport:     &http.Transport{TLSClientConfig: config, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// Do makes job the present one of the sender at address, and returns its status.
func (c *Client) Do(ctx context.Context, address string, job Job) (Status, error) {
	return c.put(ctx, url.URL{Scheme: "https", Host: address, Path: JobPath}, job, patience)
}

// Wait is Do, but gives a job that is Working up to [LongestWait] to end.
func (c *Client) Wait(ctx context.Context, address string, job Job) (Status, error) {
	return c.put(ctx, url.URL{Scheme: "https", Host: address, Path: JobPath, RawQuery: WaitParameter}, job, patience+LongestWait)
}

func (c *Client) put(ctx context.Context, to url.URL, job Job, limit time.Duration) (status Status, err error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	body, _ := json.Marshal(job) // every field can be encoded
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, to.String(), bytes.NewReader(body))
	if err != nil {
		return status, err
	}
	reply, err := c.http.Do(request)
	if err != nil {
		return status, err
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode != http.StatusOK {
		return status, fmt.Errorf("the mover answered %q; it may be of another version than the controller", reply.Status)
	}
	const longestReply = 64 << 10
	if err := json.NewDecoder(io.LimitReader(reply.Body, longestReply)).Decode(&status); err != nil {
		return status, fmt.Errorf("read the mover's answer: %w", err)
	}
	return status, nil
}
