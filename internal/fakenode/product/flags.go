package product

import (
	"errors"
	"flag"
)

// Shorten sets the controller's long waits to what a test can sit out. Flags that are parsed afterwards win.
func Shorten(flags *flag.FlagSet) error {
	var err error
	for name, value := range map[string]string{
		"probation": "1s", "driver-error-wait": "2s", "unstage-wait": "3s", "max-stopped": "16",
	} {
		if flags.Lookup(name) != nil {
			err = errors.Join(err, flags.Set(name, value))
		}
	}
	return err
}
