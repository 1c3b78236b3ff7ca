// Package policy reads what users ask for in flags and annotations.
package policy

import (
	"fmt"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// Mode says whether the proxy acts on what it finds, or only reports it.
type Mode string

const (
	// Enforce refuses a second node and steers new volumes.
	Enforce Mode = "enforce"
	// Observe reports what Enforce would do, and lets it pass.
	Observe Mode = "observe"
)

func (m Mode) String() string { return string(m) }

// Set makes a *Mode a flag.Value.
func (m *Mode) Set(text string) error {
	if Mode(text) != Enforce && Mode(text) != Observe {
		return fmt.Errorf("must be %s or %s", Enforce, Observe)
	}
	*m = Mode(text)
	return nil
}

// Annotations is an object's metadata.annotations.
type Annotations map[string]string

// Scopes holds the annotations of each object that can set the mode. A missing object has none.
type Scopes struct {
	Driver, Namespace, Claim Annotations
}

// Off tells whether the off switch is set.
func (s Scopes) Off() bool { return Mode(s.Driver[v1alpha1.ModeAnnotation]) == Observe }

// Mode is the narrowest mode that is set, except that observe on the CSIDriver is the off switch
// and beats all. If the deciding annotation cannot be read, it returns Enforce with the error.
func (s Scopes) Mode(fallback Mode) (Mode, error) {
	if s.Off() {
		return Observe, nil
	}
	for _, scope := range []struct {
		name        string
		annotations Annotations
	}{{"the claim", s.Claim}, {"the namespace", s.Namespace}, {"the CSIDriver", s.Driver}} {
		if text, set := scope.annotations[v1alpha1.ModeAnnotation]; set {
			var mode Mode
			if err := mode.Set(text); err != nil {
				return Enforce, fmt.Errorf("annotation %s on %s is %.256q, but %w", v1alpha1.ModeAnnotation, scope.name, text, err)
			}
			return mode, nil
		}
	}
	return fallback, nil
}
