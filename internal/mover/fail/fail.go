//go:build linux

// Package fail gives errors the cause that the controller chooses its advice by.
package fail

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/csi-ordinal/csi-ordinal/internal/base/moverapi"
)

// With returns a failure of the given cause.
func With(cause moverapi.Cause, format string, args ...any) error {
	return &moverapi.Failure{Cause: cause, Message: fmt.Sprintf(format, args...)}
}

// Reading describes an error in reading path.
func Reading(path string, err error) error {
	cause := moverapi.Broken
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENAMETOOLONG) {
		cause = moverapi.Unreadable
	}
	return With(cause, "read %q: %v", path, WithoutPath(err))
}

// Writing describes an error in changing a target. The step is a phrase such as `remove "a"`.
func Writing(step string, err error) error {
	cause := moverapi.Broken
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		cause = moverapi.NoRoom
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		cause = moverapi.Unownable
	}
	return With(cause, "%s on the target: %v", step, WithoutPath(err))
}

// WithoutPath drops the path that package os puts in its errors, since that path is not quoted.
func WithoutPath(err error) error {
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		return inPath.Err
	}
	return err
}

// Of returns err as a failure, which is Broken unless err has a cause. It returns nil for nil.
func Of(err error) *moverapi.Failure {
	if err == nil {
		return nil
	}
	failure := moverapi.Failure{Cause: moverapi.Broken, Message: err.Error()}
	if inner, ok := errors.AsType[*moverapi.Failure](err); ok {
		failure.Cause = inner.Cause
	}
	if about, ok := errors.AsType[volumeError](err); ok {
		failure.Volume = about.volume
	}
	return &failure
}

// In names the volume that err is about. It returns nil for nil.
func In(volume string, err error) error {
	if err == nil {
		return nil
	}
	return volumeError{err, volume}
}

type volumeError struct {
	error
	volume string
}

func (e volumeError) Unwrap() error { return e.error }

// Size is a number of bytes for a message. It has enough digits to tell two sizes apart that are close.
func Size(bytes int64) string { return humanize.IBytesN(uint64(max(bytes, 0)), 4) }
