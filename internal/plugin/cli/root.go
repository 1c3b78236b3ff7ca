// Package cli is the kubectl plugin's commands, one file a verb.
package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/rest"
)

// A plugin is what every verb is given.
type plugin struct {
	genericiooptions.IOStreams
	config *genericclioptions.ConfigFlags
}

func (p *plugin) restConfig() (*rest.Config, error) {
	config, err := p.config.ToRESTConfig()
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	return config, nil
}

// An exitError is the status of a command that a verb has run for the user. That command has said all there is to say.
type exitError int

func (e exitError) Error() string { return fmt.Sprint("exit status ", int(e)) }

// Run runs a command line, the program's name included, and returns its exit status.
func Run(ctx context.Context, argv []string, streams genericiooptions.IOStreams) int {
	root := newRoot(&plugin{IOStreams: streams, config: genericclioptions.NewConfigFlags(true)})
	args := argv[1:]
	// kubectl asks a program of this name for a plugin's completions, so a link to the plugin will do.
	if strings.HasPrefix(filepath.Base(argv[0]), "kubectl_complete-") {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if status, is := errors.AsType[exitError](err); is {
		return int(status)
	}
	if err != nil {
		fmt.Fprintln(streams.ErrOut, "error:", err)
		return 1
	}
	return 0
}

func newRoot(p *plugin) *cobra.Command {
	root := &cobra.Command{
		Use:           "kubectl-ordinal",
		Short:         "Know, guard, restore and move the volumes of StatefulSet members",
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl ordinal"},
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(p.In)
	root.SetOut(p.Out)
	root.SetErr(p.ErrOut)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	p.config.AddFlags(root.PersistentFlags())
	root.AddCommand(
		newList(p),
		newHistory(p),
		newExplain(p),
		newSnapshot(p),
		newSchedule(p),
		newUnschedule(p),
		newBrowse(p),
		newRestore(p),
		newClone(p),
		newMove(p),
		newResize(p),
		newEvacuate(p),
		newUsePopulator(p),
		newPause(p),
		newResume(p),
		newCancel(p),
		newUndo(p),
		newReleaseHold(p),
		newPurge(p),
		newManifests(p),
		newInject(p),
		newUninject(p),
		newPostRender(p),
		newCheck(p),
		newSelftest(p),
		newVersion(p),
	)
	for _, cmd := range root.Commands() {
		takeKindApart(cmd)
	}
	return root
}
