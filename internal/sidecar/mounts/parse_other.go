//go:build !linux

package mounts

import (
	"errors"
	"io"

	"github.com/moby/sys/mountinfo"
)

func parse(io.Reader) ([]*mountinfo.Info, error) { return nil, errors.ErrUnsupported }
