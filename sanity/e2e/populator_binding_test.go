//go:build e2e && full

package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/csi-ordinal/csi-ordinal/internal/api/v1alpha1"
)

// bareUnderEachBinding runs the same steps on the bare driver, with the controller installed, for both of its classes.
func bareUnderEachBinding(t *testing.T, steps func(s *scene, class string)) {
	t.Parallel()
	for name, class := range map[string]string{"Immediate": bare.immediateClass(), "WaitForFirstConsumer": bare.name()} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			steps(newSwapScene(t, bare), class)
		})
	}
}

func TestPopulatedSetComesBackUnderImmediateBinding(t *testing.T) {
	t.Parallel()
	newSwapScene(t, bare).populatedSetComesBack(bare.immediateClass())
}

func TestPopulatedSetComesBackThroughAProxy(t *testing.T) {
	t.Parallel()
	newSwapScene(t, wrapped).populatedSetComesBack(wrapped.name())
}

// The populator works out the provisioner's own choice, and must get it right.
func TestPopulatedSetIsSpreadAsAPlainOne(t *testing.T) {
	t.Parallel()
	plain, s := newScene(t, bare), newSwapScene(t, bare)
	plain.create(newSet(2, bare.immediateClass(), nil))
	set := newSet(2, bare.immediateClass(), nil)
	// With a second claim, the populator picks the zone itself.
	set.Spec.VolumeClaimTemplates = append(set.Spec.VolumeClaimTemplates, *newClaim("wal", bare.immediateClass()))
	s.create(populated(set))
	s.wantWritingIn(plain.awaitVolume(memberClaim(0)).zone, plain.awaitVolume(memberClaim(1)).zone)
}

func TestPopulatedPinnedSetComesUpWhole(t *testing.T) {
	bareUnderEachBinding(t, func(s *scene, class string) {
		set := populated(newSet(3, class, nil))
		set.Spec.Template.Spec.NodeSelector = map[string]string{corev1.LabelTopologyZone: zoneB}
		s.create(set)
		s.wantWritingIn(zoneB, zoneB, zoneB)
	})
}

func TestPopulatedClaimsOfAMemberLandTogether(t *testing.T) {
	bareUnderEachBinding(t, func(s *scene, class string) {
		set := newSet(2, class, map[string]string{v1alpha1.ZonesAnnotation: zoneB})
		set.Spec.VolumeClaimTemplates = append(set.Spec.VolumeClaimTemplates, *newClaim("wal", class))
		prefer(&set.Spec.Template.Spec, "n1") // the scheduler selects the other zone
		s.create(populated(set))
		s.wantWritingIn(zoneB, zoneB)
		if apart := s.membersApart(2); apart > 0 {
			s.t.Errorf("%d members have claims in two zones", apart)
		}

		// A claim that is added later has no annotation to go by, only the member's other claims.
		s.delete("statefulset/db")
		later := newSet(2, class, nil)
		later.Spec.VolumeClaimTemplates = append(later.Spec.VolumeClaimTemplates, *newClaim("log", class))
		s.create(populated(later))
		for ordinal := range 2 {
			if zone := s.awaitVolume("log-" + memberName(ordinal)).zone; zone != zoneB {
				s.t.Errorf("the added claim of %s is in %s, want %s", memberName(ordinal), zone, zoneB)
			}
		}
	})
}

func TestPopulatedSetThatIsAppliedAgainGetsItsOwnDisks(t *testing.T) {
	bareUnderEachBinding(t, func(s *scene, class string) {
		apply := func() {
			s.create(populated(newSet(1, class, map[string]string{v1alpha1.KeepForAnnotation: "1h", v1alpha1.ReuseAnnotation: "true"})))
		}
		apply()
		first, disk := s.awaitWriting("db-0", "data-db-0")
		s.awaitPolicy(disk, corev1.PersistentVolumeReclaimRetain)
		s.delete("statefulset/db")
		s.delete("pvc/data-db-0")
		apply()
		now, v := s.awaitWriting("db-0", "data-db-0")
		if v != disk {
			s.t.Fatalf("%s has %+v, want %+v", now.name, v, disk)
		}
		s.wantTurns(v, first, now)
		s.awaitNoScratch()
		s.kubectl("annotate", "statefulset/db", v1alpha1.KeepForAnnotation+"-")
		s.awaitPolicy(disk, corev1.PersistentVolumeReclaimDelete)
	})
}

func TestPopulatedMemberIsMovedAndTheMoveUndone(t *testing.T) {
	bareUnderEachBinding(t, func(s *scene, class string) {
		s.create(populated(newSet(1, class, nil)))
		first, old := s.awaitWriting("db-0", "data-db-0")
		s.ordinal("move", "db-0", "--zone", otherZone[old.zone])
		second, moved := s.awaitWriting("db-0", "data-db-0")
		s.wantTurns(moved, first, second)
		s.ordinal("undo", "db-0")
		third, back := s.awaitWriting("db-0", "data-db-0")
		if moved.zone != otherZone[old.zone] || back != old {
			s.t.Fatalf("db-0 had %+v, then %+v, and then %+v", old, moved, back)
		}
		s.wantTurns(back, first, third)
	})
}
