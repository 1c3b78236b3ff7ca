//go:build !linux

package reference

import "errors"

func exchange(string, string) error { return errors.New("cutting a node off needs Linux") }
