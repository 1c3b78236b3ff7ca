package sanity

import (
	"errors"
	"flag"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/csi-ordinal/csi-ordinal/internal/base/endpoint"
)

// own is the suite that the flags describe.
var own suite

func init() {
	flag.Func("endpoint", "`address` of a running driver (default: start the reference driver)", socketInto(&own.Socket))
	flag.Func("controller-endpoint", "`address` of its controller service, if that is another", socketInto(&own.ControllerSocket))
	flag.Func("mount-dir", "`folder` to mount volumes under, which the driver sees at the same path (default: TMPDIR)", pathInto(&own.MountFolder))
	flag.Func("parameters", "YAML `file` of CreateVolume parameters", pathInto(&own.ParametersFile))
	flag.Func("snapshot-parameters", "YAML `file` of CreateSnapshot parameters", pathInto(&own.SnapshotParametersFile))
	flag.Func("mutable-parameters", "YAML `file` of ControllerModifyVolume parameters", pathInto(&own.MutableParametersFile))
	flag.Func("secrets", "YAML `file` of secrets, as csi-sanity takes it", pathInto(&own.SecretsFile))
	flag.Func("size", "`size` of test volumes (default 10Gi)", sizeInto(&own.Bytes))
	flag.Func("expand-size", "`size` to expand them to (default: 1Gi more)", sizeInto(&own.ExpandedBytes))
	flag.Func("focus-specs", "run only the specs that match this `regexp`", patternInto(&own.Focus))
	flag.Func("skip-specs", "skip the specs that match this `regexp`", patternInto(&own.Skip))
	flag.Func("access-type", "`type` of test volumes: mount (default) or block", func(value string) error {
		if own.AccessType = value; value != "mount" && value != "block" {
			return errors.New("choose mount or block")
		}
		return nil
	})
}

// TestOwnDriver compares a driver that was started separately, bare and wrapped. It creates and
// deletes real volumes.
func TestOwnDriver(t *testing.T) {
	s := own
	if s.Socket == "" {
		s.Socket = startReferenceDriver(t, "--attach", "--stage", "--block")
	}
	// Otherwise each spec would wait a minute for a driver that is not there.
	for _, socket := range []string{s.Socket, s.ControllerSocket} {
		if socket == "" {
			continue
		}
		conn, err := new(net.Dialer).DialContext(t.Context(), "unix", socket)
		if err != nil {
			t.Fatalf("no driver answers; start it first: %v", err)
		}
		must(t, conn.Close())
	}
	compare(t, s)
}

// fromCheckout reads a relative path from where make runs; go test runs one folder below.
func fromCheckout(path string) (string, error) {
	if filepath.IsAbs(path) {
		return path, nil
	}
	return filepath.Abs(filepath.Join("..", path))
}

func socketInto(field *string) func(string) error {
	return func(address string) error {
		socket, err := endpoint.Parse(address)
		if err == nil {
			*field, err = fromCheckout(socket)
		}
		return err
	}
}

func pathInto(field *string) func(string) error {
	return func(path string) (err error) {
		if *field, err = fromCheckout(path); err == nil {
			_, err = os.Stat(*field)
		}
		return err
	}
}

func sizeInto(field *int64) func(string) error {
	return func(text string) error {
		size, err := resource.ParseQuantity(text)
		if err != nil || size.Sign() <= 0 {
			return fmt.Errorf("%q is not a size such as 1Gi", text)
		}
		*field = size.Value()
		return nil
	}
}

func patternInto(field *string) func(string) error {
	return func(pattern string) error {
		*field = pattern
		_, err := regexp.Compile(pattern)
		return err
	}
}
