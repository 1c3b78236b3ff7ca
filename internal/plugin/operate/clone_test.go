//go:build api

package operate_test

import (
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

func (s scene) neighbour() scene {
	s.World = s.Neighbour()
	return s
}

// operatorOf returns the scene for a user who has the shipped roles in these namespaces, and no right beyond them.
func (s scene) operatorOf(name string, namespaces ...scene) scene {
	s.t.Helper()
	for _, in := range namespaces {
		for _, role := range []string{"ordinal-viewer", "ordinal-operator"} {
			in.kubectl("create", "rolebinding", name+role, "--clusterrole="+role, "--serviceaccount="+s.Namespace+":"+name)
		}
	}
	return s.as(name)
}

func (s scene) claimNames() string {
	s.t.Helper()
	return s.kubectl("get", "pvc", "-o", "jsonpath={.items[*].metadata.name}")
}

func TestCloneInAnotherNamespaceHasEachMembersDataAndOutlivesTheOriginal(t *testing.T) {
	t.Parallel()
	s := newScene(t, 0, "data")
	set := s.Set("pg", 2, "data")
	set.Spec.Template.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{LabelSelector: set.Spec.Selector, TopologyKey: rig.ZoneKey}},
	}}
	copied, staging := set.DeepCopy(), s.neighbour()
	s.Run(set)
	s.kubectl("annotate", "pvc", "--all", "meta.helm.sh/release-name=pg")
	s.ordinal("snapshot", "sts/pg", "--name", "safe").succeeds()
	s.Cordon(s.Node("a"))
	saved := []fakenode.Disk{s.saved("data-pg-0-safe"), s.saved("data-pg-1-safe")}
	args := []string{"clone", "sts/pg", "--from", "safe", "--to-namespace", staging.Namespace}
	s.ordinal(args...).fails("may try to join the original", "no terminal")
	s.ordinal(append(args, "--dry-run", "-o", "yaml")...).succeeds("allowsClone:", "cloneOf:", ", in zone b", ", in zone c")
	same(t, "swaps before the clone", len(s.swaps())+len(staging.swaps()), 0)

	s.operatorOf("both", s, staging).ordinal(append(args, "-y", "--timeout", "3m")...).succeeds("has the bound claims data-pg-0, data-pg-1")
	s.ordinal(append(args, "-y")...).fails("never replaces a claim", "to zero first", "data-pg-0, data-pg-1")
	consent := s.awaitDone()
	same(t, "the consent's end", consent.Outcome().Reason, "Allowed")
	same(t, "the original's claims", s.claimNames(), "data-pg-0 data-pg-1")
	claim, pv := staging.Bound("data-pg-1")
	same(t, "the clone's labels and owners", len(claim.Labels)+len(claim.OwnerReferences), 0)
	same(t, "Helm's mark", claim.Annotations["meta.helm.sh/release-name"], "")
	same(t, "the clone's source", claim.Spec.DataSource, nil)
	rig.Eventually(t, func() error {
		record := &v1alpha1.VolumeRecord{}
		rig.OK(t, s.Get(pv.Name, record))
		return rig.Is("the record's claim", *record.Spec.Claim, v1alpha1.ClaimFor(claim))
	})

	s.kubectl("delete", "namespace", s.Namespace, "--timeout=3m")
	copied.Namespace = staging.Namespace
	staging.Run(copied)
	staging.startedFrom("pg-0", "data-pg-0", saved[0])
	staging.startedFrom("pg-1", "data-pg-1", saved[1])
}

func TestDeploymentAndClaimAreClonedUnderAnotherName(t *testing.T) {
	t.Parallel()
	s := newScene(t, 0, "data")
	s.Create(s.Claim("web-files"), s.Deployment("web", "web-files"))
	original := s.AwaitUser("web-files").UID
	safe := s.TakeSnapshot("safe", "web-files", nil)
	for line, want := range map[string]string{
		"clone deploy/web --from latest -y":                        "the original's own name and namespace",
		"clone deploy/web --from latest --as Web -y":               `--as "Web"`,
		"clone deploy/web --from latest --to-namespace a/b -y":     "not the name of a namespace",
		"clone deploy/web --from latest --to-namespace nowhere -y": `"nowhere" not found`,
		"clone deploy/web --from nightly --as test -y":             `no snapshot "nightly"`,
		"clone pvc/web-files --from latest --as data-db-4 -y":      "would be that of member db-4",
	} {
		s.ordinal(strings.Fields(line)...).fails(want, "!could not check")
	}
	s.ordinal("clone", "deploy/web", "--from", "latest", "--as", "test", "-y").succeeds("bound claims test-files", "before you delete the original", "--take-ownership")
	s.ordinal("clone", "pvc/web-files", "--from", "latest", "--as", "spare", "-y").succeeds("bound claims spare")
	s.Create(s.Deployment("test", "test-files"))
	s.startedFrom(s.AwaitUser("test-files").Name, "test-files", safe)
	same(t, "the data of the cloned claim", s.Volume("spare").Writes, safe.Writes)
	same(t, "the original's pod", s.AwaitUser("web-files").UID, original)
}

func TestTenantOfOneNamespaceCannotCloneOutOfOrIntoAnother(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	staging := s.neighbour()
	s.ordinal("snapshot", "sts/db", "--name", "safe").succeeds()
	args := []string{"clone", "sts/db", "--from", "safe", "--to-namespace", staging.Namespace}
	s.operatorOf("here", s).ordinal(append(args, "-y")...).fails("rights in both namespaces")
	reader := s.operatorOf("there", staging)
	reader.ordinal(append(args, "-y")...).fails("forbidden")
	s.kubectl("create", "rolebinding", "reader", "--clusterrole=ordinal-viewer", "--serviceaccount="+s.Namespace+":there")
	rig.Eventually(t, func() error {
		c := reader.ordinal(append(args, "-y")...).fails()
		return rig.Is("the refusal in "+c.output(), c.says("right to create swaps in both namespaces"), true)
	})
	same(t, "swaps", len(s.swaps())+len(staging.swaps()), 0)

	for name, spoil := range map[string]func(consent *v1alpha1.VolumeSwap){
		"none":            func(consent *v1alpha1.VolumeSwap) { consent.Name = "another" },
		"other-namespace": func(consent *v1alpha1.VolumeSwap) { consent.Spec.AllowsClone.Namespace = "default" },
		"other-workload":  func(consent *v1alpha1.VolumeSwap) { consent.Spec.AllowsClone.Name = "web" },
		"other-snapshot":  func(consent *v1alpha1.VolumeSwap) { consent.Spec.From.VolumeSnapshots["data-db-0"] = "public" },
	} {
		byHand := &v1alpha1.VolumeSwap{ObjectMeta: metav1.ObjectMeta{Namespace: staging.Namespace, Name: name}, Spec: v1alpha1.SwapSpec{
			StatefulSet: "db", Ordinals: []int32{0}, Seeds: []string{"data-db-0"}, CloneOf: &v1alpha1.CloneEnd{Namespace: s.Namespace, Name: "db"},
			From: v1alpha1.SwapSource{VolumeSnapshots: map[string]string{"data-db-0": "data-db-0-safe"}},
		}}
		consent := byHand.Consent()
		spoil(consent)
		s.Create(consent, byHand)
		rig.Eventually(t, func() error {
			return errors.Join(staging.Get(name, byHand), rig.Is("step", byHand.Status.Step, v1alpha1.StepDone))
		})
		same(t, "the end of the clone with the consent "+name, byHand.Outcome().Reason, "NoConsent")
	}
	same(t, "the neighbour's claims", staging.claimNames(), "")
	same(t, "volumes", len(s.Volumes()), 1)
}

func TestCloneWhoseConsentIsTakenBackLeavesNothing(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	staging := s.neighbour()
	s.ordinal("snapshot", "sts/db", "--name", "safe").succeeds()
	finish := s.Hold(fakenode.Provisioning)
	clone := s.ordinal("clone", "sts/db", "--from", "safe", "--to-namespace", staging.Namespace, "-y")
	rig.Eventually(t, func() error { return rig.Is("volumes", len(s.Volumes()), 2) })
	s.kubectl("delete", "volumeswaps", "--all")
	finish()
	clone.fails("NoConsent")
	rig.Eventually(t, func() error {
		return errors.Join(rig.Is("claims", s.claimNames()+staging.claimNames(), "data-db-0"), rig.Is("volumes", len(s.Volumes()), 1))
	})
}

func TestCloneCountsTheQuotaOfBothNamespaces(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "data")
	staging := s.neighbour()
	s.ordinal("snapshot", "sts/db", "--name", "safe").succeeds()
	for room, in := range map[string]scene{"3": s, "1": staging} {
		in.kubectl("create", "quota", "tight", "--hard=persistentvolumeclaims="+room)
		in.kubectl("wait", "quota/tight", "--for=jsonpath={.status.used.persistentvolumeclaims}", "--timeout=2m")
		s.ordinal("clone", "sts/db", "--from", "safe", "--to-namespace", staging.Namespace, "-y").
			fails("nothing was changed", "created in namespace "+in.Namespace+";")
		in.kubectl("delete", "quota", "tight")
	}
}
