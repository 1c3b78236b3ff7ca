package cli_test

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// A shape is one way to write a driver's manifests. Its containers are called driver and sidecar,
// and its first lines say what is expected once it is wrapped:
//
//	# listens: where the driver listens, as it sees the path
//	# dials: where the sidecar dials, likewise
//	# roles: the label of each wrapped pod
//	# flags: for inject
type shape struct{ name, text string }

func shapeText(t testing.TB, name string) string {
	t.Helper()
	return read(t, filepath.Join("testdata", "shapes", name+".yaml"))
}

func shapes(t testing.TB) []shape {
	t.Helper()
	files, err := filepath.Glob("testdata/shapes/*.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("no shapes: %v", err)
	}
	var all []shape
	for _, file := range files {
		all = append(all, shape{strings.TrimSuffix(filepath.Base(file), ".yaml"), read(t, file)})
	}
	return all
}

func eachShape(t *testing.T, test func(*testing.T, shape)) {
	t.Helper()
	for _, s := range shapes(t) {
		t.Run(s.name, func(t *testing.T) { test(t, s) })
	}
}

func (s shape) header(key string) []string {
	if match := regexp.MustCompile(`(?m)^# ` + key + `: (.*)$`).FindStringSubmatch(s.text); match != nil {
		return strings.Fields(match[1])
	}
	return nil
}

func (s shape) inject(t *testing.T, flags ...string) outcome {
	t.Helper()
	return inject(t, s.text, append(s.header("flags"), flags...)...)
}

// The golden files are also what this release leaves in clusters. If their annotation ever changes,
// keep a copy of the old form for uninject to read.
func TestShapesMatchTheirGoldenFiles(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		got := s.inject(t)
		text := got.stdout + "--- # the report\n" + regexp.MustCompile(`(?m)^(.)`).ReplaceAllString(got.stderr, "# $1")
		golden := filepath.Join("testdata", "wrapped", s.name+".yaml")
		if *update {
			write(t, golden, text)
		}
		same(t, golden, text, read(t, golden))
	})
}

func TestInjectingTwiceEqualsInjectingOnce(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		once := s.inject(t).stdout
		same(t, "with the same flags", inject(t, once, s.header("flags")...).stdout, once)
		skips := slices.DeleteFunc(s.header("flags"), func(flag string) bool { return !strings.HasPrefix(flag, "--skip") })
		same(t, "with remembered flags", inject(t, once, skips...).stdout, once)
	})
}

func TestUninjectGivesBackTheSameBytes(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		same(t, "unwrapped", uninject(t, s.inject(t).stdout).stdout, s.text)
	})
}

// fileOf says which file a container reaches by a path, in a form that containers can compare.
func fileOf(t *testing.T, pod corev1.PodSpec, c corev1.Container, file string) string {
	t.Helper()
	mounts := slices.Clone(c.VolumeMounts)
	slices.SortFunc(mounts, func(a, b corev1.VolumeMount) int { return len(b.MountPath) - len(a.MountPath) })
	for _, mount := range mounts {
		rest, below := strings.CutPrefix(file, path.Clean(mount.MountPath)+"/")
		for _, volume := range pod.Volumes {
			if below && volume.Name == mount.Name {
				return path.Join(cmp.Or(volume.HostPath, &corev1.HostPathVolumeSource{Path: volume.Name}).Path, mount.SubPath, rest)
			}
		}
	}
	t.Fatalf("container %s has no volume at %s", c.Name, file)
	return ""
}

func flagOf(c corev1.Container, name string) string {
	for _, arg := range c.Args {
		if value, ok := strings.CutPrefix(arg, name+"="); ok {
			return value
		}
	}
	return ""
}

func TestProxySitsBetweenSidecarsAndDriver(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		before := pods(t, s.text)
		var roles []string
		for i, pod := range pods(t, s.inject(t).stdout) {
			role, wrapped := pod.Labels["csi-ordinal.io/wrapped"]
			if !wrapped {
				same(t, "a pod that is not wrapped", pod, before[i])
				continue
			}
			roles = append(roles, role)
			proxy := pod.Spec.InitContainers[len(pod.Spec.InitContainers)-1]
			public, private := fileOf(t, pod.Spec, proxy, flagOf(proxy, "--listen")), fileOf(t, pod.Spec, proxy, flagOf(proxy, "--csi-address"))
			if public == private {
				t.Errorf("the proxy dials itself at %s", public)
			}
			same(t, "has a node name", flagOf(proxy, "--node-name") != "", role != "controller")
			for j, c := range pod.Spec.Containers {
				if c.Name == "driver" {
					same(t, "the driver's socket", fileOf(t, pod.Spec, c, s.header("listens")[0]), private)
					continue
				}
				same(t, "container "+c.Name, c, before[i].Spec.Containers[j])
				if c.Name == "sidecar" {
					same(t, "the sidecar's socket", fileOf(t, pod.Spec, c, s.header("dials")[0]), public)
				}
			}
		}
		same(t, "roles", roles, s.header("roles"))
	})
}

func TestEachPodIsBoundToItsRolesAndDefaultIsNot(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		out := s.inject(t).stdout
		var got, want []string
		for _, pod := range pods(t, out) {
			account := cmp.Or(pod.Namespace, "storage") + "/" + cmp.Or(pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount)
			for _, role := range []string{"node", "controller"} {
				if label := pod.Labels["csi-ordinal.io/wrapped"]; label == role || label == "both" {
					want = append(want, "ordinal-proxy-"+role+" "+account)
				}
			}
		}
		for _, object := range objects(t, out) {
			role, _, _ := unstructured.NestedString(object.Object, "roleRef", "name")
			subjects, _, _ := unstructured.NestedSlice(object.Object, "subjects")
			if !strings.HasPrefix(role, "ordinal-proxy-") {
				continue
			}
			for _, subject := range subjects {
				fields := subject.(map[string]any)
				got = append(got, role+" "+fields["namespace"].(string)+"/"+fields["name"].(string))
				if fields["name"] == "default" {
					t.Errorf("%s binds the default account", object.GetName())
				}
			}
		}
		same(t, "bindings", got, want)
	})
}
