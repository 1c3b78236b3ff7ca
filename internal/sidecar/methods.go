package sidecar

import (
	"sync"
	"unicode/utf8"

	"google.golang.org/grpc/codes"

	"github.com/csi-ordinal/csi-ordinal/internal/base/wire"
)

const (
	maxVendorMethods = 32
	maxMethodName    = 256
)

// methodLabels keeps the values of the label method_name few, since a caller can make up any number of names.
type methodLabels struct {
	mu     sync.Mutex
	vendor map[string]bool
	csi    map[string]bool
}

func newMethodLabels() *methodLabels {
	l := &methodLabels{vendor: map[string]bool{}, csi: map[string]bool{}}
	for method := range wire.Methods() {
		l.csi[method] = true
	}
	return l
}

func (l *methodLabels) of(method string, code codes.Code) string {
	switch {
	case code == codes.Unimplemented:
		return "unimplemented"
	case l.csi[method]:
		return method
	case len(method) > maxMethodName || !utf8.ValidString(method): // Prometheus panics on a label that is not UTF-8
		return "other"
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.vendor[method] && len(l.vendor) == maxVendorMethods {
		return "other"
	}
	l.vendor[method] = true
	return method
}
