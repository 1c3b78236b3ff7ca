//go:build !linux

package reference

import "errors"

func newBinder(string) (mounter, error) { return nil, errors.New("bind mounts need Linux") }
