//go:build linux

package rsync

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"syscall"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
	"github.com/csi-ordinal/csi-ordinal/internal/mover/fail"
)

// Exit is how one end of rsync has ended.
type Exit struct {
	Code int
	// Message is the first line that it wrote to stderr.
	Message string
	// Errors has each system error that any line names.
	Errors []syscall.Errno
}

// ofChange are the errors that come from a file being removed, replaced or cut short while rsync reads it.
var ofChange = []syscall.Errno{
	syscall.ENOENT, syscall.ENOTDIR, syscall.EISDIR, syscall.ELOOP, syscall.ENODATA,
	syscall.EEXIST, syscall.ENOTEMPTY, syscall.EINVAL, syscall.ENXIO, syscall.ERANGE,
}

// OnlyMetChanges reports whether rsync ran to its end, and skipped nothing but files that changed under it.
func (e Exit) OnlyMetChanges() bool {
	const partial, vanished = 23, 24
	other := slices.ContainsFunc(e.Errors, func(err syscall.Errno) bool { return !slices.Contains(ofChange, err) })
	return !other && (e.Code == 0 || e.Code == partial || e.Code == vanished)
}

// Failure explains a run from both its ends. It is nil if both have succeeded.
func Failure(sender, receiver Exit) error {
	if sender.Code == 0 && receiver.Code == 0 {
		return nil
	}
	cause, all := moverapi.Broken, slices.Concat(sender.Errors, receiver.Errors)
	if slices.Contains(all, syscall.ENOSPC) || slices.Contains(all, syscall.EDQUOT) {
		cause = moverapi.NoRoom
	}
	message := receiver.Message
	if message == "" || len(receiver.Errors) == 0 && len(sender.Errors) > 0 {
		message = sender.Message
	}
	return fail.With(cause, "rsync ended with code %d on the sender and %d on the receiver: %q", sender.Code, receiver.Code, message)
}

// stderr fills an Exit from what rsync writes.
type stderr struct {
	Exit
	unfinished []byte
}

// errorNumber matches the end of a line such as: write failed on "a": No space left on device (28)
var errorNumber = regexp.MustCompile(` \((\d+)\)$`)

func (s *stderr) Write(data []byte) (int, error) {
	const longestMessage = 1000
	s.unfinished = append(s.unfinished, data...)
	for {
		line, rest, finished := bytes.Cut(s.unfinished, []byte("\n"))
		if !finished {
			return len(data), nil
		}
		s.unfinished = rest
		if s.Message == "" {
			s.Message = string(line[:min(len(line), longestMessage)])
		}
		if match := errorNumber.FindSubmatch(line); match != nil {
			number, _ := strconv.Atoi(string(match[1]))
			if !slices.Contains(s.Errors, syscall.Errno(number)) {
				s.Errors = append(s.Errors, syscall.Errno(number))
			}
		}
	}
}
