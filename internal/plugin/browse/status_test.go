//go:build unix

package browse

import (
	"errors"
	"os/exec"
	"testing"

	streamed "k8s.io/client-go/util/exec"
)

func TestOnlyACommandThatHasSucceededGivesTheStatusZero(t *testing.T) {
	for _, c := range []struct {
		command []string
		output  string
		status  int
		unsure  bool
	}{
		{command: []string{"printf", "%s|", "$HOME; *", ""}, output: "$HOME; *||"},
		{command: []string{"sh", "-c", "exit 7"}, status: 7},
		{command: []string{"sh", "-c", "exit 255"}, status: 255},
		{command: []string{"no-such-program"}, status: 127},
		{command: []string{"sh", "-c", "exit 213"}, unsure: true}, // it ends as a stream that is cut does
	} {
		words := attested(c.command)
		output, ended := exec.CommandContext(t.Context(), words[0], words[1:]...).Output()
		if exited, is := errors.AsType[*exec.ExitError](ended); is {
			ended = streamed.CodeExitError{Err: ended, Code: exited.ExitCode()}
		}
		if status, err := exitStatus(ended, true); status != c.status || (err != nil) != c.unsure || string(output) != c.output {
			t.Errorf("%q gives %q, the status %d and the error %v, want %+v", c.command, output, status, err, c)
		}
	}
}
