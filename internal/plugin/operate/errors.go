package operate

import (
	"errors"
	"strings"

	"github.com/csi-ordinal/csi-ordinal/internal/base/text"
	"github.com/csi-ordinal/csi-ordinal/internal/plugin/page"
)

// An advisedError ends with a command, which gets a line of its own and is never wrapped.
type advisedError struct{ message, command string }

func (e *advisedError) Error() string { return e.message + " " + e.command }

// Printable lays a verb's error out to follow "error: " on a terminal, whatever a driver or a user has put into it.
// A message that ends in "with: kubectl ..." keeps that command whole.
func Printable(err error) error {
	if err == nil {
		return nil
	}
	message, command := err.Error(), ""
	if advised, is := errors.AsType[*advisedError](err); is {
		message, command = advised.message, advised.command
	} else if before, arguments, found := strings.Cut(message, "with: kubectl "); found {
		message, command = before+"with:", "kubectl "+text.Safe(arguments)
	}
	const label = "error: "
	lines := strings.TrimSpace(strings.TrimPrefix(page.Wrap(label, message), label))
	if command != "" {
		lines += "\n  " + command
	}
	return errors.New(lines)
}
