package operate

import (
	"errors"

	"github.com/csi-ordinal/csi-ordinal/internal/text"
)

// An advisedError ends with a command, on a line of its own.
type advisedError struct{ message, command string }

func (e *advisedError) Error() string { return text.Safe(e.message) + "\n  " + e.command }

// Printable returns a verb's error fit for a terminal, whatever a driver or a user has put into it.
func Printable(err error) error {
	if advised, is := errors.AsType[*advisedError](err); is {
		return advised
	} else if err != nil {
		return errors.New(text.Safe(err.Error()))
	}
	return nil
}
