package bench

import (
	"log"
	"testing"

	"github.com/go-logr/logr"
	runtimelog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

var builder process.Builder

func TestMain(m *testing.M) {
	runtimelog.SetLogger(logr.Discard())
	m.Run()
	if err := builder.Remove(); err != nil {
		log.Print(err)
	}
}

func build(b *testing.B, mainPackage string) string {
	b.Helper()
	return rig.Must(builder.Build(b.Context(), mainPackage))(b)
}

// serve runs a program that listens at socket, until the benchmark ends.
func serve(b *testing.B, socket, program string, args ...string) *process.Process {
	b.Helper()
	running := rig.Must(process.Start(b.Context(), socket, program, args...))(b)
	b.Cleanup(running.Kill)
	return running
}
