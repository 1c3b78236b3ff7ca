package mounts

import (
	"io"

	"github.com/moby/sys/mountinfo"
)

func parse(table io.Reader) ([]*mountinfo.Info, error) {
	return mountinfo.GetMountsFromReader(table, nil)
}
