package text

import (
	"fmt"
	"slices"
	"strings"
)

// List sorts and joins names. It keeps a message short where there are as many as nodes.
func List(names []string) string {
	if len(names) == 0 {
		return "none"
	}
	return join(slices.Sorted(slices.Values(names)), 10)
}

// Choices ends a message about a mistyped name.
func Choices(kind string, names []string) string {
	if len(names) == 0 {
		return "there are no " + kind
	}
	return fmt.Sprintf("valid %s: %s", kind, join(names, 30))
}

func join(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
