//go:build api

package operate_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestDeploymentAndSetOfOneNameShareNoSnapshots(t *testing.T) {
	s := newScene(t, 1, "data")
	long := strings.Repeat("long-", 14) + "name" // too long for a label
	deployment := s.Deployment("db", long)
	deployment.Spec.Selector.MatchLabels = map[string]string{"app": "other"}
	deployment.Spec.Template.Labels = deployment.Spec.Selector.MatchLabels
	s.Create(s.Claim(long), deployment)
	s.AwaitUser(long)
	s.ordinal("snapshot", "sts/db", "--name", "of-the-set", "--retain", "1").succeeds()
	s.ordinal("snapshot", "sts/db", "--name", "both").succeeds()
	s.ordinal("snapshot", "deploy/db", "--name", "both", "--retain", "1").succeeds("!Deleted")
	s.ordinal("restore", "deploy/db", "--from", "of-the-set", "-y").fails(`has no snapshot "of-the-set"`)
	s.ordinal("snapshot", "deploy/db", "--name", "newer", "--retain", "1").succeeds("Deleted snapshot both")
	same(t, "snapshots", s.snapshotNames(), []string{"both", "newer", "of-the-set"})
	s.ordinal("restore", "sts/db", "--from", "newer", "-y").fails(`has no snapshot "newer"`)

	s.ordinal("snapshot", "pvc/"+long, "--name", "newer").fails("taken of another target")

	old := s.pv(long)
	s.ordinal("restore", "pvc/"+long, "--from", "newer", "-y").succeeds("Ready again")
	s.ordinal("undo", "deploy/db", "-y").succeeds()
	same(t, "the PV after the undo", s.pv(long), old)
}

func TestMoveOfADeploymentPrintsTheChangeForGit(t *testing.T) {
	s := newScene(t, 0, "data")
	s.Create(s.Claim("files"), s.Deployment("web", "files"))
	s.AwaitUser("files")
	fast := s.AddClass("fast")
	s.ordinal("move", "deploy/web", "--class", fast, "--size", "logs=5Gi", "-y").fails(`deploy/web has no claim "logs"`)
	move := s.ordinal("move", "deploy/web", "--class", fast, "--size", "files=5Gi", "-y").
		succeeds("!volumeClaimTemplates", "An undo would be refused now")
	said := strings.Join(strings.Fields(move.output()), " ")
	change := "change PVC files in Git or in its chart's values, or the next apply fails: " +
		"spec.storageClassName from " + s.Namespace + " to " + fast + "; spec.resources.requests.storage from 1Gi to 5Gi."
	same(t, "the times that it says "+change+" in "+said, strings.Count(said, change), 2)
}

func TestWorkloadThatCannotBeSwappedIsRefusedWithTheWayRound(t *testing.T) {
	s := newScene(t, 0, "data")
	pinned := s.Deployment("pinned", "local")
	pinned.Spec.Template.Spec.NodeName = s.Node("a")
	s.Create(s.Claim("files"), s.Deployment("web", "files"), s.Deployment("stateless"), s.Claim("local"), pinned)
	replica := s.AwaitUser("files").Name
	for claim, owner := range map[string]metav1.OwnerReference{
		"bare":     {},
		"postgres": {APIVersion: "postgresql.cnpg.io/v1", Kind: "Cluster", Name: "pg", UID: "pg", Controller: new(true)},
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: claim}, Spec: s.Deployment(claim, claim).Spec.Template.Spec}
		if owner.Name != "" {
			pod.OwnerReferences = append(pod.OwnerReferences, owner)
		}
		s.Create(s.Claim(claim), pod)
		s.AwaitUser(claim)
	}
	for target, refusal := range map[string]string{
		"deploy/wbe":       `there is no Deployment "wbe"`,
		"pvc/flies":        `there is no PVC "flies"`,
		"deploy/stateless": "mounts no PVC",
		"deploy/pinned":    "use a nodeSelector",
		replica:            "name deploy/web",
		"bare":             "has no controller",
		"pvc/bare":         "has no controller",
		"pvc/postgres":     "kubectl cnpg destroy",
	} {
		s.ordinal("move", target, "-y").fails(refusal)
	}
	same(t, "swaps", len(s.swaps()), 0)
	s.ordinal("snapshot", "pvc/bare").succeeds("A restore would be refused now")
}
