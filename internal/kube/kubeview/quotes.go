package kubeview

import (
	"errors"
	"strings"
)

// quoting is how the YAML parsers' errors that quote a value begin, each with what to say in its place.
var quoting = [][2]string{
	{"unknown anchor", "an alias names no anchor; put quotes around a value that starts with *"},
	{"cannot decode", "a value does not fit its !! tag; put quotes around a value that starts with !"},
	{"invalid map key", "a key is a mapping or a list; put quotes around a value that starts with { or ["},
	{"unsupported map key", "a key is not text; put quotes around it"},
}

// withoutValues keeps the file's values out of an error, which is logged and may be stored:
// a PV's attributes and mount options, and a class's parameters, can be secrets.
func withoutValues(err error) error {
	for _, pair := range quoting {
		if strings.Contains(err.Error(), pair[0]) {
			return errors.New("yaml: " + pair[1])
		}
	}
	return err
}
