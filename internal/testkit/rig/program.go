package rig

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr/funcr"
	"k8s.io/klog/v2"

	"github.com/csi-ordinal/csi-ordinal/internal/base/command"
)

// Running is a program in the test's process.
type Running struct {
	t      testing.TB
	cancel context.CancelFunc
	done   chan struct{}
	err    error

	mu  sync.Mutex
	log strings.Builder
}

// Run starts program with args, and stops it when the test ends.
func Run(t testing.TB, program command.Program, args ...string) *Running {
	t.Helper()
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	program.Register(flags)
	OK(t, command.Parse(flags, append([]string{"--http-endpoint=127.0.0.1:0"}, args...)))
	r := &Running{t: t, done: make(chan struct{})}
	ctx := klog.NewContext(context.Background(), funcr.New(func(_, line string) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.log.WriteString(line + "\n")
	}, funcr.Options{}))
	ctx, r.cancel = context.WithCancel(ctx)
	go func() {
		defer close(r.done)
		r.err = program.Run(ctx)
	}()
	t.Cleanup(func() {
		r.Stop()
		if t.Failed() {
			t.Logf("log of %q:\n%s", args, r.Log())
		}
	})
	return r
}

// Stop is SIGTERM.
func (r *Running) Stop() {
	r.cancel()
	<-r.done
	if r.err != nil {
		r.t.Errorf("the program ended with: %v", r.err)
	}
}

// Await is [Eventually] for a condition that needs the program to be running.
func (r *Running) Await(check func() error) {
	r.t.Helper()
	Eventually(r.t, func() error {
		select {
		case <-r.done:
			r.t.Fatalf("the program ended: %v", r.err)
		default:
		}
		return check()
	})
}

// Log is what the program has logged, calls aside.
func (r *Running) Log() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

var metricsAddress = regexp.MustCompile(`"Serving metrics" "address"="([^"]+)"`)

// Get fetches a page from the program's HTTP endpoint.
func (r *Running) Get(page string) (string, error) {
	address := metricsAddress.FindStringSubmatch(r.Log())
	if address == nil {
		return "", errors.New("no HTTP endpoint yet")
	}
	response, err := http.Get("http://" + address[1] + page)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s: %s", page, response.Status, body)
	}
	return string(body), err
}

// Metric is [Sum] of the program's metrics.
func (r *Running) Metric(name string, labels ...string) float64 {
	r.t.Helper()
	return Sum(Must(r.Get("/metrics"))(r.t), name, labels...)
}

// Sum adds up the series of a metric on page that have each of these labels, written as in `mode="observe"`.
func Sum(page, name string, labels ...string) float64 {
	sum := 0.0
	for line := range strings.Lines(page) {
		named := strings.HasPrefix(line, name+"{") || strings.HasPrefix(line, name+" ")
		if named && !slices.ContainsFunc(labels, func(label string) bool { return !strings.Contains(line, label) }) {
			value, _ := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64) // Prometheus's client wrote it
			sum += value
		}
	}
	return sum
}
