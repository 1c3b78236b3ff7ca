// Package remedies is for tests. It holds a test suite to this rule: every command that the plugin can print is
// run by some test, succeeds, and removes what it was printed for.
package remedies

import (
	"errors"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/csi-ordinal/csi-ordinal/internal/base/sift"
)

// A Step is a printed command, with the sentence that leads up to it.
type Step struct {
	// Heading is the last line before it that is not indented.
	Heading         string
	LeadIn, Command string
}

var commandLine = regexp.MustCompile(`^ +(kubectl|printf) `)

// Steps finds the commands in a verb's output.
func Steps(output string) (steps []Step) {
	var step Step
	for line := range strings.SplitSeq(output, "\n") {
		if commandLine.MatchString(line) {
			step.Command = strings.TrimSpace(line)
			steps = append(steps, step)
			continue
		}
		step.LeadIn = line
		if !strings.HasPrefix(line, " ") {
			step.Heading = line
		}
	}
	return steps
}

var (
	mu sync.Mutex
	// waiting has, by test, the steps that have been run and whose symptom has not been seen to go.
	waiting = map[string][]run{}
	proven  []run
)

type run struct{ leadIn, symptom string }

// Ran notes that step has succeeded. It counts once [Saw] is given an output without symptom, or at once if that is empty.
func Ran(t testing.TB, step Step, symptom string) {
	mu.Lock()
	defer mu.Unlock()
	if symptom == "" {
		proven = append(proven, run{leadIn: step.LeadIn})
	} else {
		waiting[t.Name()] = append(waiting[t.Name()], run{step.LeadIn, symptom})
	}
}

// Saw takes a later output of the verb that printed the test's steps.
func Saw(t testing.TB, output string) {
	mu.Lock()
	defer mu.Unlock()
	gone := func(r run) bool { return !strings.Contains(output, r.symptom) }
	proven, waiting[t.Name()] = append(proven, sift.Only(waiting[t.Name()], gone)...), slices.DeleteFunc(waiting[t.Name()], gone)
}

// Removed tells whether some step has been seen to remove symptom.
func Removed(symptom string) bool {
	mu.Lock()
	defer mu.Unlock()
	return slices.ContainsFunc(proven, func(r run) bool { return r.symptom == symptom })
}

// WholeSuite tells whether every test has run, without which nothing follows from a step that none has run.
func WholeSuite() bool {
	return !slices.ContainsFunc([]string{"test.run", "test.skip", "test.list"}, func(name string) bool { return flag.Lookup(name).Value.String() != "" })
}

// Unproven has an error for each place under root that prints a command which no test has proven. It leaves out the folders in but.
func Unproven(root string, but ...string) error {
	places, err := findPlaces(root, but)
	errs := []error{err}
	if len(places) == 0 {
		errs = append(errs, fmt.Errorf("found no printed command under %s", root))
	}
	mu.Lock()
	defer mu.Unlock()
	for _, p := range places {
		if !slices.ContainsFunc(proven, func(r run) bool { return p.says(r.leadIn) }) {
			errs = append(errs, fmt.Errorf("%s: no test runs the command after %q, and sees it work", p.position, strings.Join(p.fragments, "…")))
		}
	}
	return errors.Join(errs...)
}
