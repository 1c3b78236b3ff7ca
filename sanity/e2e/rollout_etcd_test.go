//go:build e2e && full

package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// runEtcd keeps the shared hosts file up to date with the members' addresses, since the lab has no DNS.
const runEtcd = `echo "hosts: files" >/etc/nsswitch.conf
echo "$POD_IP $HOSTNAME" >/names/$HOSTNAME.ip
while :; do cat /names/*.ip >/tmp/hosts; cmp -s /tmp/hosts /etc/hosts || cat /tmp/hosts >/etc/hosts; sleep 0.5; done &
until [ "$(grep -c db- /etc/hosts)" = 3 ]; do sleep 0.2; done
exec $ETCD --name $HOSTNAME --data-dir /data/etcd --heartbeat-interval 250 --election-timeout 2500 \
  --listen-peer-urls http://0.0.0.0:2380 --initial-advertise-peer-urls http://$HOSTNAME:2380 \
  --listen-client-urls http://0.0.0.0:2379 --advertise-client-urls http://$HOSTNAME:2379 \
  --initial-cluster db-0=http://db-0:2380,db-1=http://db-1:2380,db-2=http://db-2:2380`

// putKeys writes one numbered key after another, through any member. Eight digits are base64 as they stand.
// A key that no member takes in two rounds is noted as refused.
const putKeys = `trap exit TERM; touch /tmp/acks
put() {
  for member in db-0 db-1 db-2 db-0 db-1 db-2; do
    read ip name </names/$member.ip
    timeout 5 wget -qO- --post-data "{\"key\": \"$1\"}" http://$ip:2379/v3/kv/put 2>/dev/null | grep -q revision && return
  done
  return 1
}
while :; do
  n=$(( n + 1 )); key=$(printf %08d $n)
  if put $key; then echo $key; else echo refused-$key; fi >>/tmp/acks
  sleep 0.1
done`

func init() { copyCases["Etcd"] = etcdKeepsItsQuorumThroughEveryRollout }

// shareHosts gives the pod the scene's hosts file, and the folder in which the members leave their addresses.
func (s *scene) shareHosts(pod *corev1.PodSpec) {
	folder := "names-" + s.namespace
	must(s.t, os.MkdirAll(labFile("storage", folder), 0o755))
	file, err := os.OpenFile(labFile("storage", folder, "hosts"), os.O_CREATE, 0o644)
	must(s.t, err)
	must(s.t, file.Close())
	mountHost(pod, filepath.Join("/mnt/storage", folder), "/names", false)
	mountHost(pod, filepath.Join("/mnt/storage", folder, "hosts"), "/etc/hosts", false)
}

func mountHost(pod *corev1.PodSpec, from, to string, readOnly bool) {
	name, container := fmt.Sprint("machine-", len(pod.Volumes)), &pod.Containers[0]
	pod.Volumes = append(pod.Volumes,
		corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: from}}})
	container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: to, ReadOnly: readOnly})
}

func (s *scene) startEtcd() {
	program, err := exec.LookPath("etcd")
	must(s.t, err)
	set := newSet(3, s.driver.name(), nil)
	set.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("512Mi")
	pod := &set.Spec.Template.Spec
	container := &pod.Containers[0]
	container.Command[2] = runEtcd
	container.Env = []corev1.EnvVar{
		{Name: "ETCD", Value: program},
		{Name: "POD_IP", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "status.podIP"}}},
	}
	container.ReadinessProbe = &corev1.Probe{
		ProbeHandler:  corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/health", Port: intstr.FromInt32(2379)}},
		PeriodSeconds: 1, TimeoutSeconds: 5, FailureThreshold: 10,
	}
	for _, path := range []string{"/usr", "/lib", "/lib64"} {
		mountHost(pod, path, path, true)
	}
	s.shareHosts(pod)
	s.create(set)
	s.kubectl("create", "poddisruptionbudget", "db", "--selector=app=db", "--max-unavailable=1")
	s.awaitBudget("db")
}

func (s *scene) awaitBudget(name string) {
	s.t.Helper()
	s.kubectl("wait", "--for=jsonpath={.status.disruptionsAllowed}=1", "--timeout", patience.String(), "poddisruptionbudget/"+name)
}

// rollOut has a longer timeout than one swap gets.
func (s *scene) rollOut(args ...string) (said string, err error) {
	out, report, err := ordinal("", append(args, "--namespace", s.namespace, "--yes", "--timeout", (3*patience).String())...)
	s.t.Logf("$ kubectl ordinal %s\n%s%s", strings.Join(args, " "), out, report)
	return out + report, err
}

func etcdKeepsItsQuorumThroughEveryRollout(t *testing.T) {
	s := newSwapScene(t, bare)
	must(t, wrapped.install())
	s.startEtcd()
	load := &corev1.Pod{Spec: writerSpec()}
	load.Name, load.Spec.Containers[0].VolumeMounts, load.Spec.Containers[0].Command[2] = "load", nil, putKeys
	s.shareHosts(&load.Spec)
	s.create(load)
	s.awaitRunning("load")

	var keys []string
	roll := func(size string, args ...string) (said string) {
		t.Helper()
		s.awaitBudget("db")
		before := len(keys)
		said, err := s.rollOut(args...)
		must(t, err)
		if keys = strings.Fields(s.kubectl("exec", "load", "--", "cat", "/tmp/acks")); len(keys) == before {
			t.Errorf("no key was written during %q", args)
		}
		for ordinal := range 3 {
			s.wantClaim(memberClaim(ordinal), size, wrapped.name())
		}
		return said
	}
	pods := func() (uids []types.UID) {
		for ordinal := range 3 {
			pod := s.pod(memberName(ordinal))
			if restarts := pod.Status.ContainerStatuses[0].RestartCount; restarts > 0 {
				t.Errorf("the container of %s has restarted %d times", pod.Name, restarts)
			}
			uids = append(uids, pod.UID)
		}
		return uids
	}

	wantSaid(t, roll("512Mi", "move", "sts/db", "--class", wrapped.name(), "--update-template"), "by copy", "has its new template")
	before := pods()
	roll("1Gi", "resize", "sts/db", "--size=1Gi", "--update-template")
	if after := pods(); !slices.Equal(after, before) {
		t.Errorf("the pods after the growth are %q, want %q", after, before)
	}
	eventually(t, "kubelet's figures refuse a size below the data", func() error {
		if said, _ := s.try("resize", "sts/db", "--size=1Mi", "--dry-run"); !strings.Contains(said, "which does not fit in 1Mi") {
			return fmt.Errorf("it says %s", said)
		}
		return nil
	})
	roll("384Mi", "resize", "sts/db", "--size=384Mi")

	if at := slices.IndexFunc(keys, func(key string) bool { return strings.HasPrefix(key, "refused") }); at >= 0 {
		t.Fatalf("no member took key %s, so there was no quorum", keys[at])
	}
	for ordinal := range 3 {
		const everyKey = `{"key": "AA==", "range_end": "AA==", "keys_only": true}`
		address := net.JoinHostPort(s.pod(memberName(ordinal)).Status.PodIP, "2379")
		has := s.kubectl("exec", "load", "--", "wget", "-qO-", "--post-data", everyKey, "http://"+address+"/v3/kv/range")
		if at := slices.IndexFunc(keys, func(key string) bool { return !strings.Contains(has, `"`+key+`"`) }); at >= 0 {
			t.Errorf("%s lacks the acknowledged key %s", memberName(ordinal), keys[at])
		}
	}
	t.Logf("%d keys were acknowledged", len(keys))
}
