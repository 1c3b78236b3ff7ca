package secrets

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/container-storage-interface/spec/lib/go/csi"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/model/policy"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
)

// loudest is past every level that klog or client-go gives a meaning.
const loudest = "-v=100"

var programs process.Builder

func TestMain(m *testing.M) {
	// For the programs only: this process's gRPC has read its settings already.
	err := errors.Join(os.Setenv("GRPC_GO_LOG_SEVERITY_LEVEL", "info"), os.Setenv("GRPC_GO_LOG_VERBOSITY_LEVEL", "99"))
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	code := m.Run()
	_ = programs.Remove() // only temporary files are at stake
	os.Exit(code)
}

// place is somewhere that a secret must not be.
type place string

const (
	inLogs    place = "the logs"
	inMetrics place = "the metrics"
	inLedger  place = "the ledger"
	inEvents  place = "Events"
)

// world is a ledger and the objects that go with it.
type world interface {
	// flags is for a proxy on node, or with no node for a controller pod's.
	flags(node string) []string
	add(objects ...client.Object)
	addSnapshot(*snapshotv1.VolumeSnapshot, *snapshotv1.VolumeSnapshotContent)
	// outages runs during in each way that the ledger or the objects can be unreadable.
	outages(during func())
	// stored is all that has been written so far, or as much of it as is left.
	stored() map[place]string
}

// scene is proxies at their loudest in front of one indiscreet driver.
type scene struct {
	t                  *testing.T
	world              world
	driver             *indiscreet
	program, namespace string
	processes          []*process.Process
	sets, calls        int
	// replies is what callers have been told, by method.
	replies map[string]string
	seen    map[place]string
}

func newScene(t *testing.T, w world, namespace string, bug process.Bug) *scene {
	s := &scene{
		t: t, world: w, driver: startDriver(t), namespace: namespace, replies: map[string]string{}, seen: map[place]string{},
		program: rig.Must(programs.BuildWith(t.Context(), "cmd/ordinal-proxy", bug))(t),
	}
	w.add(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: namespace}, Provisioner: rig.DriverName,
		Parameters: map[string]string{"password": marker("class")}, MountOptions: []string{marker("class-options")},
	})
	return s
}

func (s *scene) proxy(node string, mode policy.Mode) *grpc.ClientConn {
	socket := filepath.Join(rig.Dir(s.t), "proxy.sock")
	p := rig.Must(process.Start(s.t.Context(), socket, s.program, append(s.world.flags(node),
		"--listen=unix://"+socket, "--csi-address="+s.driver.socket, "--node-name="+node, "--mode="+string(mode),
		"--hold-wait=20ms", "--ledger-timeout=1m", "--http-endpoint=127.0.0.1:0", loudest)...))(s.t)
	s.t.Cleanup(p.Kill)
	s.processes = append(s.processes, p)
	return rig.Dial(s.t, socket)
}

// subject is a member's claim, and a PV for it whose name is also its volume's ID.
type subject struct {
	claim  *corev1.PersistentVolumeClaim
	pv     *corev1.PersistentVolume
	nodeID string
}

// subject's set starts from the snapshot of this name. Only "safe" exists.
func (s *scene) subject(snapshot string) subject {
	s.sets++
	set := rig.Set(s.namespace, fmt.Sprint("db", s.sets), policy.Annotations{
		v1alpha1.InitialSnapshotAnnotation: snapshot, v1alpha1.ZonesAnnotation: "a", v1alpha1.KeepForAnnotation: "1h",
	}, "data")
	claim := rig.ClaimOf(set, "data", 0)
	claim.Spec.StorageClassName, set.Spec.VolumeClaimTemplates[0].Spec.StorageClassName = &s.namespace, &s.namespace
	s.world.add(set, claim)
	s.world.addSnapshot(rig.Snapshot(rig.DriverName, "safe", set, "data", 0, time.Now()))
	name := rig.Request(claim).GetName()
	pv := rig.PV(name, rig.DriverName, name, claim, corev1.ReadWriteOnce)
	pv.Spec.StorageClassName, pv.Spec.PersistentVolumeReclaimPolicy = s.namespace, corev1.PersistentVolumeReclaimDelete
	pv.Spec.CSI.VolumeAttributes, pv.Spec.MountOptions = map[string]string{"token": marker("attributes")}, []string{marker("options")}
	pv.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: fmt.Sprintf(`{"spec":{"mountOptions":[%q]}}`, marker("applied"))}
	s.world.add(pv)
	return subject{claim: claim, pv: pv, nodeID: "id-n1"}
}

// request has markers, and what the rules need in order to act on it. Without a claim it has only markers.
func (u subject) request(method protoreflect.MethodDescriptor) proto.Message {
	message := newMessage(method.Input())
	if _, create := message.(*csi.CreateVolumeRequest); create && u.claim != nil {
		message = rig.Request(u.claim, "b", "a")
	} else if u.claim != nil {
		for name, value := range map[protoreflect.Name]protoreflect.Value{
			"volume_id": protoreflect.ValueOfString(u.pv.Name), "node_id": protoreflect.ValueOfString(u.nodeID),
			"target_path": protoreflect.ValueOfString("/target"), "staging_target_path": protoreflect.ValueOfString("/staging"),
			"volume_capability": protoreflect.ValueOfMessage(rig.Capability(csi.VolumeCapability_AccessMode_SINGLE_NODE_WRITER, false).ProtoReflect()),
		} {
			if field := method.Input().Fields().ByName(name); field != nil {
				message.ProtoReflect().Set(field, value)
			}
		}
	}
	plant(message.ProtoReflect())
	return message
}

// call keeps what the caller is told, whether that is a reply or an error.
func (s *scene) call(conn *grpc.ClientConn, method protoreflect.MethodDescriptor, request proto.Message) {
	var header, trailer metadata.MD
	reply, name := newMessage(method.Output()), fullName(method)
	err := conn.Invoke(metadata.NewOutgoingContext(s.t.Context(), secretMetadata("metadata")), name, request, reply, grpc.Header(&header), grpc.Trailer(&trailer))
	s.calls++
	s.replies[name] += fmt.Sprintln(text(reply), err, header["authorization"], trailer["authorization"])
}

// look adds the metrics and what is stored to what has been seen.
func (s *scene) look() {
	for _, p := range s.processes {
		rig.Eventually(s.t, func() error {
			page, err := p.Metrics(s.t.Context())
			s.seen[inMetrics] += page
			return err
		})
	}
	for where, text := range s.world.stored() {
		s.seen[where] += text
	}
}

// end stops the programs, and returns all that they have said and stored.
func (s *scene) end() map[place]string {
	s.look()
	for _, p := range s.processes {
		rig.OK(s.t, p.Stop())
		s.seen[inLogs] += p.Output()
	}
	return s.seen
}
