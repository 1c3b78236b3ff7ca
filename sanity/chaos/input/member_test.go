package input

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/csi-ordinal/csi-ordinal/internal/model/member"
	"github.com/csi-ordinal/csi-ordinal/internal/testkit/rig"
)

// ordinalsIn is every ordinal that name could end in, however it is spelt there.
func ordinalsIn(name string) []int {
	var ordinals []int
	n := 0
	for i, unit := len(name)-1, 1; i >= 0 && unit <= math.MaxInt32 && name[i] >= '0' && name[i] <= '9'; i, unit = i-1, unit*10 {
		if n += unit * int(name[i]-'0'); n <= math.MaxInt32 {
			ordinals = append(ordinals, n)
		}
	}
	return slices.Compact(ordinals)
}

// claimHasItsBestMembers compares Match with making each name that each set could give a claim. Of
// those that fit, an owner counts for more than labels, and labels for more than being in range.
//
// sets is written as "set,template,template set,template". Each has the ordinals 0 to 2, but every
// second one starts at 2, and every third is in another namespace.
func claimHasItsBestMembers(t *testing.T, name, sets, label, owner string) bool {
	claim := rig.Claim("ns", name)
	claim.Labels = map[string]string{"app": label}
	ownerKind, ownerName, _ := strings.Cut(owner, "/")
	claim.OwnerReferences = []metav1.OwnerReference{{Kind: ownerKind, Name: ownerName}}
	var all []*appsv1.StatefulSet
	var got, want []string
	best := 0
	for i, text := range strings.Fields(sets) {
		names, start := strings.Split(text, ","), i%2*2
		set := rig.Set([]string{"ns", "ns", "other"}[i%3], names[0], nil, names[1:]...)
		set.Spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: int32(start)}
		set.UID = types.UID(fmt.Sprint(i))
		all = append(all, set)
		for _, template := range names[1:] {
			for _, ordinal := range ordinalsIn(name) {
				pod, rank := fmt.Sprintf("%s-%d", set.Name, ordinal), 0
				if template+"-"+pod != name || set.Namespace != "ns" {
					continue
				}
				for _, evidence := range []bool{ownerKind == "StatefulSet" && ownerName == set.Name || owner == "Pod/"+pod, label == set.Name, start <= ordinal && ordinal < start+3} {
					if rank *= 2; evidence {
						rank++
					}
				}
				if rank > best {
					best, want = rank, nil
				}
				if rank == best {
					want = append(want, fmt.Sprint(i, " ", template, " ", pod))
				}
			}
		}
	}
	for _, slot := range member.Match(claim, all) {
		index := slices.IndexFunc(all, func(set *appsv1.StatefulSet) bool { return set.UID == slot.Set.UID })
		got = append(got, fmt.Sprint(index, " ", slot.Template, " ", slot.Name()))
	}
	same(t, "the slots", strings.Join([]string{name, sets, label, owner}, " | "), got, want)
	return len(got) > 0
}

func TestClaimNames(t *testing.T) {
	forAll(t, 5000, 100_000, func(r *rand.Rand) bool {
		// Each set cuts the same few words in another place, so that many claims fit several.
		words := []string{pick(r, "a", "0"), pick(r, "a", "1"), pick(r, "b", "1"), pick(r, "b", "0")}
		var sets, names []string
		for range 1 + r.IntN(5) {
			cut := 1 + r.IntN(3)
			names = append(names, strings.Join(words[cut:], "-")+pick(r, "", "", "", "-1", "1"))
			sets = append(sets, names[len(names)-1]+","+strings.Join(words[:cut], "-")+pick(r, "", ",a", ",a-a"))
		}
		ordinal := pick(r, "0", "1", "2", "3", "4", "5", "10", "1-2", "01", "+1", "-1", "2147483647", "2147483648", "4294967297", "")
		owner := pick(r, "", "", "StatefulSet/"+pick(r, names...), "Pod/"+pick(r, names...)+"-"+ordinal, "Job/"+pick(r, names...))
		return claimHasItsBestMembers(t, slip(r, strings.Join(words, "-")+"-"+ordinal), strings.Join(sets, " "), pick(r, "", pick(r, names...)), owner)
	})
}

func FuzzClaimNames(f *testing.F) {
	f.Add("a-b-c-2", "b-c,a c,a-b c,a-b", "", "")
	f.Add("a-b-c-0", "b-c,a c,a-b", "c", "Pod/b-c-0")
	f.Add("data-db-1-01", "db,data db-1,data,logs", "db", "StatefulSet/db")
	f.Fuzz(func(t *testing.T, name, sets, label, owner string) {
		claimHasItsBestMembers(t, name, sets, label, owner)
	})
}
