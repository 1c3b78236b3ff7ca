//go:build api

package operate_test

import (
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode/product"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func TestSlipIsNamedWithWhatIsValidAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "data")
	s.Run(s.Set("web", 1, "data"))
	s.ordinal("snapshot", "sts/db", "--name", "safe").succeeds()
	for line, want := range map[string]string{
		"snapshot db-7":                                "valid members: db-0, db-1\n",
		"snapshot db":                                  "the whole set is sts/db",
		"snapshot sts/bd":                              "valid sets: sts/db, sts/web",
		"snapshot sts/db --name latest":                "stands for the newest",
		"snapshot sts/db --name a,b":                   "lower-case letters",
		"snapshot sts/db --name=":                      "--name is empty",
		"snapshot sts/db --retain 0":                   "at least 1",
		"restore bd-1 --from safe -y":                  "valid members: db-0, db-1, web-0",
		"restore db-1 --from save -y":                  "valid snapshots: safe",
		"restore db-1 --from data-db-1-safe -y":        "use --from-snapshot",
		"restore db-1 --from-snapshot \x1b[2J -y":      "valid VolumeSnapshots: data-db-0-safe, data-db-1-safe",
		"restore db-1 --from-volume nothing -y":        `"nothing"`,
		"restore sts/db --from-volume x -y":            "only one member",
		"restore db-1 web-0 --from safe -y":            "different sets",
		"restore db-1 -y":                              "from from-snapshot from-volume",
		"restore db-1 --from safe --from-volume x -y":  "none of the others",
		"restore db-1 --from safe --zone \x1b[2J -y":   "a, b, c",
		"restore db-1 --from safe":                     "no terminal to ask on, so nothing was changed; add --yes",
		"move db-1 --empty":                            "no terminal",
		"move db-1 --zone d -y":                        "a, b, c",
		"move db-1 --zone= -y":                         "--zone is empty",
		"move db-1 --node nowhere -y":                  s.Node("b"),
		"move db-1 --zone a --node b -y":               "none of the others",
		"move sts/db --empty -y":                       "for one member at a time",
		"move db-1 --empty -y -o wide":                 "yaml or json",
		"move db-1 --empty -y --keep-for 0":            "--keep-for must be",
		"move db-1 --empty -y --deadline 0":            "--deadline must be",
		"move db-1 --empty -y --timeout=-1s":           "--timeout must not",
		"undo db-1 -y":                                 "nothing to undo",
		"undo db-2 -y":                                 "valid members: db-0, db-1",
		"undo swap/x -y":                               "there are no swaps",
		"restore db-0 db-1 pod/db-9 --from safe --yes": `no member "db-9"`,
		"restore web-0 --from safe --yes":              "there are no snapshots",
	} {
		s.ordinal(strings.Fields(line)...).fails(want)
	}
	same(t, "swaps", len(s.swaps()), 0)
	same(t, "snapshots", s.snapshotNames(), []string{"safe"})
}

func TestBudgetGetsTheCommandThatIgnoresIt(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	s.TakeSnapshot("safe", "data-db-0", nil)
	s.kubectl("create", "poddisruptionbudget", "all", "--min-available=1", "--selector=statefulset.kubernetes.io/pod-name=db-0")
	s.kubectl("wait", "pdb/all", "--for=jsonpath={.status.currentHealthy}=1", "--timeout=2m")
	token := rig.Must(clientcmd.BuildConfigFromFlags("", s.kubeconfig))(t).BearerToken
	c := s.ordinal("restore", "db-0", "--from-snapshot", "data=safe", "--keep-for", "2h", "--yes", "--token", token).fails("--disable-eviction", "!"+token)
	same(t, "swaps", len(s.swaps()), 0)

	s.paste(c, "").succeeds("db-0 (deleted, whatever disruption budgets say)", "for 2h")
	same(t, "stop", s.onlySwap().Spec.Stop, v1alpha1.Delete)
}

func TestWhoCannotCheckLeavesItToTheController(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	old := s.pv("data-db-0")
	viewer := s.as("viewer", "get,list", "statefulsets,persistentvolumeclaims,volumeswaps")
	viewer.ordinal("move", "db-0", "--empty", "--dry-run").succeeds("Warning: could not check", "Stops: db-0")
	viewer.ordinal("move", "db-0", "--empty", "--yes").fails("cannot create", "!Stops:")

	// This user may not watch, nor read the Lease or a PV.
	tenant := s.as("tenant", "get,list", "statefulsets,persistentvolumeclaims,volumeswaps", "create", "volumeswaps")
	tenant.ordinal("move", "db-0", "--empty", "--zone", "d", "--yes").fails("Warning: could not check", "failed", "a, b, c")
	tenant.ordinal("undo", "swap/"+s.onlySwap().Name, "--yes").fails("ended without switching")
	tenant.ordinal("move", "db-0", "--empty", "--zone", s.otherZone("data-db-0"), "--yes").succeeds("Downtime")
	tenant.ordinal("undo", "db-0", "--yes").succeeds()
	same(t, "PV", s.pv("data-db-0"), old)
}

func TestOnAClusterThatLacksThings(t *testing.T) {
	t.Parallel()
	cluster := rig.Must(fakenode.Start(fakenode.Options{NoSnapshotCRDs: true}))(t)
	t.Cleanup(cluster.Stop)
	s := sceneOn(t, cluster, fakenode.Driver{}, 1, "data")
	zone := s.otherZone("data-db-0")
	refusesAll := func(why string) (c *call) {
		t.Helper()
		for _, c = range []*call{s.ordinal("restore", "db-0", "--from", "x", "-y"), s.ordinal("move", "db-0", "--empty", "-y"), s.ordinal("undo", "db-0", "-y")} {
			c.fails("no controller installed", why, "\n  kubectl ordinal manifests --image IMAGE | kubectl apply -f -\n")
		}
		return c
	}
	s.paste(refusesAll("no VolumeSwap kind"), "").succeeds()
	s.kubectl("wait", "--for=condition=Established", "crd", "--all")
	s.paste(refusesAll("no Lease"), "").succeeds()
	rig.Must(product.StartController(cluster))(t)()
	s.paste(refusesAll("nothing renews Lease"), "").succeeds()

	t.Cleanup(rig.Must(product.StartController(cluster))(t))
	s.ordinal("snapshot", "db-0").fails("CRDs", "!--empty")
	s.ordinal("restore", "db-0", "--from", "x", "-y").fails("no snapshot CRDs")
	s.ordinal("move", "db-0", "--zone", zone, "-y").fails("CRDs", "--empty")
	same(t, "swaps", len(s.swaps()), 0)

	release := s.Hold(fakenode.Provisioning)
	c := s.ordinal("move", "db-0", "--zone", zone, "--empty", "-y").shows("\nPreparing")
	cluster.StopAPIServer()
	c.shows("waiting for the API server")
	rig.OK(t, cluster.StartAPIServer())
	release()
	c.succeeds("Downtime")
	same(t, "zone", s.Volume("data-db-0").Zone, zone)
}

func TestMembersAreCompleted(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "data")
	s.ordinal("__complete", "snapshot", "").succeeds("db-0\ndb-1\nsts/db\n")
	s.ordinal("__complete", "undo", "").succeeds("db-0\ndb-1\n:4")
	s.ordinal("__complete", "undo", "db-0", "").succeeds("!db-1")
}
