package volumes

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// Volume names a volume. An ID is unique only within its driver.
type Volume struct {
	Driver string
	ID     string
}

// Hash stands for the volume in names and labels, where IDs are too long and have the wrong characters.
func (v Volume) Hash() string { return Hash(v.Driver, v.ID) }

// Hash makes a part of a name from any strings. It is stored, so it never changes.
func Hash(parts ...string) string {
	sum := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(sum, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(sum.Sum(nil)[:20])
}
