// Package operate is what the plugin's verbs snapshot, restore, move and undo do.
// It creates and deletes VolumeSwaps and VolumeSnapshots, and writes nothing else.
package operate

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/kube/lookup"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// Invocation is how the plugin was run. Suggested commands are made from it.
type Invocation struct {
	genericiooptions.IOStreams
	Namespace string
	// Words are the verb, its arguments and its own flags.
	Words []string
	// ClusterFlags are what another command needs to reach the same cluster as the same user.
	ClusterFlags []string
}

// Session is one run of a verb, in one namespace.
type Session struct {
	Invocation
	api client.WithWatch
	// prose is standard output, unless that is taken by an object.
	prose io.Writer
}

// Connect sends nothing yet.
func Connect(config *rest.Config, invocation Invocation) (*Session, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst = 50, 300
	config.WarningHandler = rest.NewWarningWriter(invocation.ErrOut, rest.WarningWriterOptions{Deduplicate: true})
	api, err := client.NewWithWatch(config, client.Options{Scheme: lookup.NewScheme()})
	if err != nil {
		return nil, fmt.Errorf("prepare the API client: %w", err)
	}
	return &Session{Invocation: invocation, api: api, prose: invocation.Out}, nil
}

func (s *Session) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: s.Namespace, Name: name}
}

func (s *Session) say(message string) { fmt.Fprint(s.prose, page.Wrap("", message)) }

// suggest keeps a command on one line, however long, so that it can be pasted.
func (s *Session) suggest(command string) { fmt.Fprintln(s.prose, "  "+command) }

func (s *Session) warn(message string) { fmt.Fprint(s.ErrOut, page.Wrap("Warning: ", message)) }

// kubectl is a command that can be pasted into a shell.
func (s *Session) kubectl(words ...string) string {
	return strings.Join(text.Kubectl(slices.Concat(words, []string{"-n", s.Namespace}, s.ClusterFlags)), " ")
}

func (s *Session) ordinal(words ...string) string {
	return s.kubectl(append([]string{"ordinal"}, words...)...)
}

// brief writes d as Go reads it, without the zeros at its end.
func brief(d time.Duration) string {
	written := d.String()
	if strings.HasSuffix(written, "m0s") {
		written = strings.TrimSuffix(written, "0s")
	}
	if strings.HasSuffix(written, "h0m") {
		written = strings.TrimSuffix(written, "0m")
	}
	return written
}
