package session

import (
	"context"
	"fmt"
	"net/http"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/remotecommand"
)

// Exec runs command in a container of pod, with the caller's rights, and returns when the command or ctx ends.
// If the command exits with a status other than 0, the error is an exec.ExitError.
func (s *Session) Exec(ctx context.Context, pod *corev1.Pod, container string, command []string, streams remotecommand.StreamOptions) error {
	core, err := coreclient.NewForConfig(s.Config)
	if err != nil {
		return fmt.Errorf("prepare the API client: %w", err)
	}
	options := &corev1.PodExecOptions{
		Container: container, Command: command,
		Stdin: streams.Stdin != nil, Stdout: streams.Stdout != nil, Stderr: streams.Stderr != nil, TTY: streams.Tty,
	}
	request := core.RESTClient().Get().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("exec")
	executor, err := remotecommand.NewWebSocketExecutor(s.Config, http.MethodGet, request.VersionedParams(options, scheme.ParameterCodec).URL().String())
	if err != nil {
		return fmt.Errorf("prepare to run a command in pod %q: %w", pod.Name, err)
	}
	// client-go would also log a broken stream, which the error reports.
	return executor.StreamWithContext(logr.NewContext(ctx, logr.Discard()), streams)
}
