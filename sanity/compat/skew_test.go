//go:build compat

package compat

import (
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/testcluster"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/installed"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/process"
	"github.com/csi-ordinal/csi-ordinal/sanity/internal/stage"
)

const driver = "skew.example"

// Proxies are upgraded with each driver, so two versions of them run beside either controller.
func TestProxiesOfTwoVersionsShareOneLedger(t *testing.T) {
	released, current := rig.Must(released())(t), rig.Must(current())(t)
	for name, versions := range map[string][2]tree{
		"the released proxy with our controller and CRDs": {released, current},
		"our proxy with the released controller and CRDs": {current, released},
	} {
		t.Run(name, func(t *testing.T) {
			proxies, rest := versions[0], versions[1]
			c := installed.Start(t, rest.deploy())
			account := rig.Must(c.Account("csi-ordinal", v1alpha1.ControllerName))(t)
			controller := rig.Must(process.Launch(rest.program("ordinal-controller"), "--kubeconfig="+account.Kubeconfig))(t)
			t.Cleanup(func() { rig.OK(t, controller.Stop()) })

			set := rig.Set("default", "db", nil, "data")
			claim := rig.ClaimOf(set, "data", 1)
			c.Create(t, set, claim)
			request := rig.Request(claim, "a")
			rig.OK(t, startProxy(t, proxies, rig.Must(c.Account("default", installed.ControllerAccount))(t)).Create(request))
			id := "id-" + request.GetName()
			c.Create(t, rig.PV(request.GetName(), driver, id, claim, corev1.ReadWriteOnce))
			rig.Eventually(t, func() error {
				record, err := c.Ledger.Record(t.Context(), request.GetName())
				if err != nil {
					return err
				}
				return rig.Is("the record has the proxy's part and the controller's", record.Status.VolumeID == id && record.Spec.Member != nil && record.Status.PV != nil, true)
			})

			onNode := func(version tree, name string) rig.Caller {
				node, registered := rig.NodeIn(name, "a", driver)
				c.Create(t, node, registered)
				return startProxy(t, version, rig.Must(c.AccountOnNode("default", installed.NodeAccount, name))(t), "--node-name="+name)
			}
			first, second := onNode(proxies, "first"), onNode(rest, "second")
			rig.OK(t, first.Publish(id, "/one"))
			rig.OK(t, first.Publish(id, "/two")) // this one changes a hold that exists
			rig.OK(t, first.Unpublish(id, "/one"))
			rig.Fails(t, second.Publish(id, "/one"), codes.FailedPrecondition, "first")

			rig.Must(c.Kubectl("taint", "node", "first", corev1.TaintNodeOutOfService+"=nodeshutdown:NoExecute"))(t)
			rig.Eventually(t, func() error { return second.Publish(id, "/one") })
			rig.Fails(t, first.Publish(id, "/three"), codes.FailedPrecondition, "second")
		})
	}
}

func startProxy(t *testing.T, version tree, account *testcluster.Client, flags ...string) rig.Caller {
	t.Helper()
	d, socket := rig.StartDriver(t, driver), filepath.Join(rig.Dir(t), "proxy.sock")
	flags = append(flags, "--listen=unix://"+socket, "--csi-address="+d.Socket, "--mount-table="+d.Node.MountTable,
		"--kubeconfig="+account.Kubeconfig, "--mode=enforce", "--hold-wait=0", "--ledger-timeout=1m", "--drain-timeout=0")
	proxy := rig.Must(process.Start(t.Context(), socket, version.program("ordinal-proxy"), flags...))(t)
	t.Cleanup(func() { rig.OK(t, proxy.Stop()) })
	return rig.Call(t.Context(), rig.Dial(t, socket))
}

func TestPluginAndControllerOfTwoVersionsRestoreAndUndo(t *testing.T) {
	released, current := rig.Must(released())(t), rig.Must(current())(t)
	for name, versions := range map[string][2]tree{
		"the released plugin with our controller": {released, current},
		"our plugin with the released controller": {current, released},
	} {
		t.Run(name, func(t *testing.T) {
			c := rig.Must(stage.Start(stage.Options{Deploy: versions[1].deploy()}))(t)
			t.Cleanup(c.Stop)
			t.Setenv("ORDINAL_CONTROLLER", versions[1].program("ordinal-controller"))
			t.Cleanup(rig.Must(c.StartController())(t))
			s := c.NewScene(t, fakenode.Driver{}, 1)
			// This controller elects no leader, and the plugin looks for its Lease.
			rig.OK(t, s.API.Create(t.Context(), &coordinationv1.Lease{
				ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.ControllerNamespace, Name: v1alpha1.ControllerName},
				Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("test"), RenewTime: new(metav1.NowMicro()), LeaseDurationSeconds: new(int32(3600))},
			}))
			s.Run(s.DB)
			plugin := func(args ...string) string {
				return rig.Must(run(folder, versions[0].program("kubectl-ordinal"), append(args, "--kubeconfig="+c.Kubeconfig, "--namespace="+s.Namespace)...))(t)
			}

			original := s.Volume("data-db-0").ID
			plugin("snapshot", "db-0", "--name", "good")
			plugin("restore", "db-0", "--from", "good", "--yes")
			restored := s.Volume("data-db-0")
			rig.OK(t, rig.Is("restored onto a new volume, with data", restored.ID != original && len(restored.Writes) > 1, true))
			rig.Eventually(t, func() error {
				return rig.Is("the old volume is listed as kept", strings.Contains(plugin("list", "--kept", "-o", "json"), original), true)
			})
			plugin("undo", "db-0", "--yes")
			rig.OK(t, rig.Is("the volume after undo", s.Volume("data-db-0").ID, original))
		})
	}
}
