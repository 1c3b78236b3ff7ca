// Package advice keeps the commands that mend a problem apart from the words about it.
package advice

import (
	"fmt"
	"slices"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
)

// Error is a refusal or a failure, with the commands that get past it.
type Error struct {
	// Reason is one CamelCase word for programs to act on. It is empty if no program does.
	Reason string
	// Message leads up to the remedies, if there are any.
	Message  string
	Remedies []Command
}

// Errorf returns an [*Error] with one remedy and no reason.
func Errorf(remedy Command, format string, args ...any) error {
	return &Error{Message: fmt.Sprintf(format, args...), Remedies: []Command{remedy}}
}

// Error has the message and the remedies on one line, for a status or an Event.
func (e *Error) Error() string {
	return strings.Join(append([]string{e.Message}, sift.Map(e.Remedies, Command.String)...), " ")
}

// A Command is a shell's words, quoted so that they are safe to print and to paste.
type Command []string

// Kubectl is the kubectl command with these arguments.
func Kubectl(args ...string) Command {
	return append(Command{"kubectl"}, sift.Map(args, text.Quote)...)
}

func (c Command) String() string { return strings.Join(c, " ") }

// MarshalText is the command on one line.
func (c Command) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// Pipe gives c's output to next.
func (c Command) Pipe(next Command) Command { return slices.Concat(c, Command{"|"}, next) }

// Then runs next only if c has succeeded.
func (c Command) Then(next Command) Command { return slices.Concat(c, Command{"&&"}, next) }

// Into writes c's output to file.
func (c Command) Into(file string) Command { return slices.Concat(c, Command{">", text.Quote(file)}) }
