// Package session is what every verb that reaches a cluster is given: a client, and the ways to talk to the user.
package session

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/base/advice"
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
	API client.WithWatch
	// Config is for the requests that API cannot make.
	Config *rest.Config
	// Prose is standard output, unless that is taken by an object.
	Prose io.Writer
}

// Connect sends nothing yet.
func Connect(config *rest.Config, invocation Invocation) (*Session, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1 // every verb bounds how much it asks at once, and the API server has its own limits
	config.WarningHandler = rest.NewWarningWriter(invocation.ErrOut, rest.WarningWriterOptions{Deduplicate: true})
	scheme := lookup.NewScheme()
	utilruntime.Must(rbacv1.AddToScheme(scheme))
	api, err := client.NewWithWatch(config, client.Options{Scheme: scheme})
	if err != nil {
		return nil, fmt.Errorf("prepare the API client: %w", err)
	}
	return &Session{Invocation: invocation, API: api, Config: config, Prose: invocation.Out}, nil
}

// Sayf prints a sentence.
func (s *Session) Sayf(format string, args ...any) { page.Printf(s.Prose, format, args...) }

// Suggest prints a sentence and a command.
func (s *Session) Suggest(command advice.Command, format string, args ...any) {
	s.Sayf(format, args...)
	fmt.Fprintln(s.Prose, " ", command)
}

// Warn prints to standard error.
func (s *Session) Warn(message string) { fmt.Fprint(s.ErrOut, page.Line("Warning: ", message)) }

// Confirm shows subject, which is laid out already, and returns nil if the user agrees to it or has said yes beforehand.
func (s *Session) Confirm(subject string, yes bool) error {
	if yes {
		fmt.Fprint(s.Prose, subject)
		return nil
	}
	if _, canAsk := page.Terminal(s.In); !canAsk {
		fmt.Fprint(s.Prose, subject)
		return errors.New("there is no terminal to ask on, so nothing was changed; add --yes to go ahead")
	}
	// The question and what it is about must be seen even if standard output goes to a file.
	fmt.Fprintf(s.ErrOut, "%sGo ahead? [y/N] ", subject)
	answer, err := bufio.NewReader(s.In).ReadString('\n')
	if err != nil || !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return errors.New("the answer was not yes, so nothing was changed")
	}
	return nil
}

// Kubectl is a command that reaches the cluster as this one did.
func (s *Session) Kubectl(args ...string) advice.Command {
	return advice.Kubectl(slices.Concat(args, s.ClusterFlags)...)
}

// KubectlIn is [Session.Kubectl] for one namespace.
func (s *Session) KubectlIn(namespace string, args ...string) advice.Command {
	return s.Kubectl(slices.Concat(args, []string{"-n", namespace})...)
}
