//go:build api

package operate_test

import (
	"strings"
	"testing"

	"k8s.io/utils/ptr"

	"github.com/csi-ordinal/csi-ordinal/internal/testkit/fakenode"
)

// shape is the class and the size that a claim asks for.
func (s scene) shape(name string) string {
	s.t.Helper()
	claim, _ := s.Bound(name)
	return ptr.Deref(claim.Spec.StorageClassName, "") + " " + claim.Spec.Resources.Requests.Storage().String()
}

func TestMoveNamesWhatIsWrongWithAFlag(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data", "wal")
	for flags, want := range map[string]string{
		"--class=logs=fast":                  `has no template "logs"`,
		"--class=data=":                      "has no value",
		"--class=a --class=b":                "--class is given twice for all templates",
		"--class=absent":                     `StorageClass "absent" does not exist`,
		"--class=wal=Not/A/Name":             `StorageClass "Not/A/Name" does not exist`,
		"--size=logs=1Gi":                    `has no template "logs"`,
		"--size=wal=2Gi --size=wal=3Gi":      "--size is given twice for wal",
		"--size=20":                          "is not a number of bytes from 1Mi up",
		"--size=500m":                        "is not a number of bytes",
		"--size=-1Gi":                        "is not a number of bytes",
		"--size=1e999999999":                 "is not a number of bytes",
		"--method=rsync":                     "make it auto, snapshot or copy",
		"--verify=none":                      "make it changed or full",
		"--bandwidth-limit=fast":             `--bandwidth-limit "fast" is not a number of bytes from 1Ki up`,
		"--bandwidth-limit=0":                "is not a number of bytes",
		"--empty --method=copy":              "--empty moves no data",
		"--method=snapshot --verify=full":    "are for a copy",
		"--method=snapshot --from-node=some": "are for a copy",
	} {
		t.Run(flags, func(t *testing.T) {
			s := s
			s.t = t
			s.ordinal(append([]string{"move", "db-0", "--yes"}, strings.Fields(flags)...)...).fails(want)
		})
	}
	same(t, "swaps", len(s.swaps()), 0)
}

func TestCopyWithoutTheToolsImageSaysHowToAddIt(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	const how = "the manifests again, made with --tools-image"
	s.ordinal("move", "db-0", "--yes", "--method=copy", "--zone", s.otherZone("data-db-0")).fails("a copy needs the tools image", how)
	s.ordinal("move", "db-0", "--yes", "--size=512Mi").fails(how)
	same(t, "swaps", len(s.swaps()), 0)
}

func TestRestoreGoesToAnotherClassOfTheSameDriverOnly(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "data")
	fast, foreign := s.AddClass("fast"), shared.NewWorld(t, fakenode.Driver{})
	s.ordinal("snapshot", "db-0", "--name=safe").succeeds()
	s.ordinal("restore", "db-0", "--from=safe", "--yes", "--class", foreign.Namespace).fails(s.Driver, foreign.Driver)
	same(t, "swaps", len(s.swaps()), 0)
	s.ordinal("restore", "db-0", "--from=safe", "--yes", "--class", fast).succeeds("StorageClass " + fast)
	same(t, "the claim", s.shape("data-db-0"), fast+" 1Gi")
}
