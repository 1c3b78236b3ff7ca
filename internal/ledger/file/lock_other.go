//go:build !unix

package file

import (
	"errors"
	"os"
)

// tryLock fails: only the proxy opens a ledger file, and it does not run here.
func tryLock(*os.File) (bool, error) { return false, errors.ErrUnsupported }
