//go:build api

package inspect_test

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"sync"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/remedies"
)

var heading = regexp.MustCompile(`(?m)^\S.*: ([A-Za-z]+)$`)

// causeIn is the first cause in what explain has printed. It is empty if there is none.
func causeIn(output string) string {
	if match := heading.FindStringSubmatch(output); match != nil {
		return match[1]
	}
	return ""
}

// seenCauses and causesWithCommands have the causes that explain has printed in any test.
var seenCauses, causesWithCommands sync.Map

func noteCauses(output string) {
	for _, match := range heading.FindAllStringSubmatch(output, -1) {
		seenCauses.Store(match[1], true)
	}
	for _, step := range remedies.Steps(output) {
		causesWithCommands.Store(causeIn(step.Heading), true)
	}
}

// unprovenCauses wants a test for each cause. If a cause has commands, some test must have seen them remove it.
func unprovenCauses() error {
	source, err := os.ReadFile("finding.go")
	errs := []error{err}
	for _, match := range regexp.MustCompile(`cause = "(\w+)"`).FindAllStringSubmatch(string(source), -1) {
		_, seen := seenCauses.Load(match[1])
		if _, hasCommands := causesWithCommands.Load(match[1]); !seen {
			errs = append(errs, fmt.Errorf("no test has the cause %s", match[1]))
		} else if hasCommands && !remedies.Removed(": "+match[1]+"\n") {
			errs = append(errs, fmt.Errorf("no test sees a printed command remove the cause %s", match[1]))
		}
	}
	return errors.Join(errs...)
}
